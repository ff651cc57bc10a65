"""Live updates: one stream for each browser, outside Django's request cycle."""
