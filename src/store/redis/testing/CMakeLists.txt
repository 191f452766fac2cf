file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weir_store_redis_testing STATIC ${sources})
target_link_libraries(weir_store_redis_testing PUBLIC weir_store_redis)
