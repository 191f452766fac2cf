weir_module(capacity USES weir_base)
