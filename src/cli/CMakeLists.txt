weir_module(cli USES weir_audit weir_bench weir_bridge weir_commands weir_migrate weir_server)

add_executable(weir main.cpp)
target_link_libraries(weir PRIVATE weir_cli)

# It saves about a sixth of the CPU that an event takes. Sanitizers bring allocators of their own.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  find_library(JEMALLOC jemalloc REQUIRED)
  target_link_libraries(weir PRIVATE ${JEMALLOC})
endif()
