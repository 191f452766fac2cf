weir_module(audit USES weir_fleet weir_net)
