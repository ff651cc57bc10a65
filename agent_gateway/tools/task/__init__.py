"""The tools of a delegated task, at /mcp/agent-gateway."""
