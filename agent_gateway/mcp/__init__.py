"""A small stateless MCP server: one POST, one JSON reply."""
