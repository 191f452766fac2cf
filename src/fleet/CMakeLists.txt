weir_module(fleet USES weir_capacity weir_store weir_config weir_telemetry)
