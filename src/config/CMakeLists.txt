find_package(tomlplusplus REQUIRED)
weir_module(config USES weir_core Boost::url tomlplusplus::tomlplusplus)
