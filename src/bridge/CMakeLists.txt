weir_module(bridge USES weir_worker)
