weir_module(store_remote USES weir_store)
