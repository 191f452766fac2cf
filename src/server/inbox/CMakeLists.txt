weir_module(inbox USES weir_files)
