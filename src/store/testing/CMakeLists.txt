if(WEIR_TESTS)
  weir_module(store_testing USES weir_runtime)
endif()
