weir_module(cli USES
  weir_audit
  weir_bench
  weir_bridge
  weir_client
  weir_net
  weir_plan
  weir_server
  weir_worker
)

add_executable(weir main.cpp)
target_link_libraries(weir PRIVATE weir_cli)
