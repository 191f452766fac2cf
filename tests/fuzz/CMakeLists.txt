if(NOT WEIR_TESTS)
  return()
endif()

weir_module(fuzz USES weir_bridge weir_commands weir_mcp weir_store_postgres weir_store_redis weir_store_sqlite)
target_compile_definitions(fuzz_test PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzzer PRIVATE weir_fuzz)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
