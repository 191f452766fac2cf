pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
weir_module(worker USES weir_client weir_telemetry PkgConfig::re2)
