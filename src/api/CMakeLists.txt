weir_module(api USES weir_console_page weir_jobs weir_stream)
weir_embed(api/embedded.hpp weir::api ${PROJECT_SOURCE_DIR}/docs/openapi.json result_page.html)
