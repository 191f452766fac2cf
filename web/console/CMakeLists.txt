# The console is one page, which build.mjs makes at build time and writes as a C++ file.
find_program(ESBUILD esbuild REQUIRED)
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(packages node_modules/.package-lock.json)
add_custom_command(
  OUTPUT ${packages}
  COMMAND ${CMAKE_COMMAND} -E copy
          ${CMAKE_CURRENT_SOURCE_DIR}/package.json ${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json .
  COMMAND ${NPM} ci --prefix . --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
  DEPENDS package.json package-lock.json
  COMMENT "Installing the console's npm packages")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* ${PROJECT_SOURCE_DIR}/sdk/js/src/*)
add_custom_command(
  OUTPUT console_page.cpp
  COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/build.mjs ${ESBUILD} node_modules console_page.cpp
  DEPENDS build.mjs tsconfig.json ${sources} ${CMAKE_CURRENT_BINARY_DIR}/${packages}
  COMMENT "Bundling the console")

add_library(weir_console_page STATIC console_page.cpp)
# Linters run before anything is built, and have no business with a generated file.
set_target_properties(weir_console_page PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
