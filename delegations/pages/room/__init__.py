"""The Rooms list and the Room page."""
