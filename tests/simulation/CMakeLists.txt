# Only `./dev simulate` and `./dev test` build the simulator.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
include_directories(.)
# A run spends most of its time in Weir, so optimising the simulator fully would only slow its build.
add_compile_options($<$<CONFIG:Release>:-O1>)

foreach(part model harness fleet clients)
  add_subdirectory(${part})
endforeach()

weir_module(simulation_runner USES weir_log weir_simulation_clients weir_simulation_fleet)
add_executable(simulator main.cpp)
target_link_libraries(simulator PRIVATE weir_simulation_runner)
