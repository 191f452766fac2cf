weir_module(cli USES
  weir_net
  weir_plan
  weir_server
)

add_executable(weir main.cpp)
target_link_libraries(weir PRIVATE weir_cli)
install(TARGETS weir)
