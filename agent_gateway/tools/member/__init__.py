"""The tools of a member's own agent, at /mcp, and the page that connects one."""
