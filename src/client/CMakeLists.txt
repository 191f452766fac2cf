weir_module(client USES weir_config weir_core weir_net)
