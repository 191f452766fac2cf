pkg_check_modules(cjose REQUIRED IMPORTED_TARGET cjose)
weir_module(auth USES weir_config weir_net weir_telemetry PkgConfig::cjose)
