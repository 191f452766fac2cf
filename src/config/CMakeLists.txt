find_package(tomlplusplus REQUIRED)
weir_module(config USES weir_core weir_net weir_schema tomlplusplus::tomlplusplus)
weir_embed(config/reference_text.hpp weir::config reference_introduction.md)
