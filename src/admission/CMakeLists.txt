weir_module(admission USES weir_store weir_config weir_telemetry)
