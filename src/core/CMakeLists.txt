weir_module(core USES weir_base)
