weir_module(migrate USES weir_status weir_store)
