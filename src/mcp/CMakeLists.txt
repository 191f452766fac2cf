weir_module(mcp USES weir_api)
weir_embed(mcp/embedded.hpp weir::mcp::embedded event_sources.json instructions.txt own_tools.json)
