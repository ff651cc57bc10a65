from agent_gateway.tools.task import authoring, brief, documents, room, spaces

_MODULES = (brief, room, documents, authoring, spaces)
EVERY_TOOL = {tool.name: tool for module in _MODULES for tool in module.TOOLS}
TOOLS_WITHOUT_A_SPACE = {name: t for name, t in EVERY_TOOL.items() if not t.is_space_tool}
