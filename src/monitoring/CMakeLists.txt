weir_module(monitoring USES weir_jobs weir_stream)
