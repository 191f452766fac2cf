if(WEIR_TESTS)
  weir_module(store_redis_testing USES weir_store_redis weir_store_testing)
endif()
