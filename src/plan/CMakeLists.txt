find_package(tomlplusplus REQUIRED)
weir_embed(plan/assets.hpp weir::plan::assets report.css)
weir_module(plan USES weir_capacity weir_config tomlplusplus::tomlplusplus)
