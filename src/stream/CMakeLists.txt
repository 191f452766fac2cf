weir_module(stream USES weir_admission TESTS_USE weir_jobs weir_store_sqlite)
