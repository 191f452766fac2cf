weir_module(telemetry USES weir_base Threads::Threads)
