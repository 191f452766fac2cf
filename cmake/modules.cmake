add_custom_target(unit_tests)

# Parsing these again for each module is a large part of a build. Lint does without, so a missing include still shows.
set(usual_headers algorithm array chrono condition_variable coroutine deque filesystem functional list map memory
    mutex optional ranges set span string thread unordered_map vector)
list(TRANSFORM usual_headers REPLACE ".+" "<\\0>")
add_compile_options("SHELL:-Xclang -fno-pch-timestamp") # Or ccache could give one that clang takes for stale.
set(empty_source ${PROJECT_BINARY_DIR}/empty.cpp)
file(CONFIGURE OUTPUT ${empty_source} CONTENT "")
add_library(module_headers OBJECT ${empty_source})
target_precompile_headers(module_headers PRIVATE ${usual_headers})
if(WEIR_TESTS)
  add_library(test_headers OBJECT ${empty_source})
  target_precompile_headers(test_headers PRIVATE ${usual_headers} <gmock/gmock.h>)
  target_link_libraries(test_headers PRIVATE GTest::gmock)
endif()

# weir_module(NAME [OBJECTS] [USES lib...] [TESTS_USE lib...])
# The .cpp files of this folder become the library weir_NAME, and its *_test.cpp files the program NAME_test.
function(weir_module name)
  cmake_parse_arguments(arg "OBJECTS" "" "USES;TESTS_USE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")

  if(arg_OBJECTS)
    add_library(weir_${name} OBJECT ${sources})
  else()
    add_library(weir_${name} STATIC ${sources})
  endif()
  set_property(GLOBAL APPEND PROPERTY weir_modules weir_${name})
  set_property(TARGET weir_${name} PROPERTY TESTS_USE ${arg_TESTS_USE})
  target_link_libraries(weir_${name} PUBLIC ${arg_USES})

  target_precompile_headers(weir_${name} REUSE_FROM module_headers)

  if(WEIR_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_precompile_headers(${name}_test REUSE_FROM test_headers)
    target_link_libraries(${name}_test PRIVATE
      weir_${name} ${arg_TESTS_USE} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test)
    # The timeout only ends a hang. Beside the black-box tests, the longest program can take ten minutes.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=7480" TIMEOUT 1200)
  endif()
endfunction()

# weir_embed(HEADER NAMESPACE FILE...)
# Writes a header in which each text file is a string_view named after it: append.lua is NAMESPACE::append_lua.
function(weir_embed header namespace)
  set(text "#pragma once\n#include <string_view>\nnamespace ${namespace} {\n")
  string(APPEND text "using std::string_view_literals::operator\"\"sv;\n")
  foreach(file ${ARGN})
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${file} content)
    string(APPEND text "inline constexpr auto ${name} = R\"embedded(${content})embedded\"sv;\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  set(path ${PROJECT_BINARY_DIR}/generated/${header})
  file(WRITE ${path}.new "${text}}\n")
  file(COPY_FILE ${path}.new ${path} ONLY_IF_DIFFERENT)
endfunction()
