from agent_gateway.tools.task import brief, room

EVERY_TOOL = {tool.name: tool for module in (brief, room) for tool in module.TOOLS}
TOOLS_WITHOUT_A_SPACE = {name: t for name, t in EVERY_TOOL.items() if not t.is_space_tool}
