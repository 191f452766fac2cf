cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.2.0 LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 19)
  message(FATAL_ERROR
    "Weir needs clang 19 or later: g++ 12 miscompiles coroutines (it destroys the temporaries of a "
    "co_await twice). Run ./dev build, or set CMAKE_CXX_COMPILER=clang++-19.")
endif()

option(WEIR_TESTS "Build the unit tests" OFF)
option(WEIR_JOINED "Compile each top folder as one file, for a build that is made once" "$ENV{WEIR_DEV_JOINED}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# An initialiser may leave members at their defaults.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -fno-plt -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(-fuse-ld=lld LINKER:--gc-sections)
include_directories(src ${PROJECT_BINARY_DIR}/generated)

# Boost and RE2 are linked in, since finding their symbols took a tenth of the time to start.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_library(RE2 libre2.a REQUIRED)
if(WEIR_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_library(RAPIDCHECK rapidcheck REQUIRED)
endif()

include(GNUInstallDirs)
include(cmake/modules.cmake)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS src/CMakeLists.txt)
file(GLOB others CONFIGURE_DEPENDS web/*/CMakeLists.txt examples/*/CMakeLists.txt bench/*/CMakeLists.txt
     tests/*/CMakeLists.txt)
foreach(module ${modules} ${others})
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(cmake/layers.cmake)
if(WEIR_JOINED)
  include(cmake/join.cmake)
endif()
include(cmake/install.cmake)
