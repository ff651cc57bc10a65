"""Members, sign-in, audiences, API tokens and the audit log."""
