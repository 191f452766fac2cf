weir_module(schema USES weir_base)
