"""A2A Fleet receivers: coding CLIs that send a receipt now and their reply later."""
