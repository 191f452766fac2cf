weir_module(simulation_model USES weir_base fmt::fmt)

# The model must not share code with what it judges, so the build holds it to platform/base.
file(GLOB files CONFIGURE_DEPENDS *.[ch]pp)
set(stamp ${PROJECT_BINARY_DIR}/includes/weir_simulation_model)
add_custom_command(
  OUTPUT ${stamp}
  COMMAND ${CMAKE_COMMAND} "-Dfiles=${files}" "-Dusable=platform/base;model" -Dtest_file=^$ -Dstamp=${stamp}
          -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
  DEPENDS ${files}
  COMMENT "Checking the includes of the simulation's model"
  VERBATIM)
target_sources(weir_simulation_model PRIVATE ${stamp})
