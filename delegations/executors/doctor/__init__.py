"""The connection doctor: finds out why an endpoint does not work, and names the fix."""
