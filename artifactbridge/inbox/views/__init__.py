"""The Inbox page, and the Settings pages for what it sends out."""
