"""Documents, versions, folders, search and proposals."""
