weir_module(fleet USES weir_store weir_config weir_telemetry)
