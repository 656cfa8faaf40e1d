cmake_minimum_required(VERSION 3.22)
project(pgsim VERSION 0.1.0 LANGUAGES CXX)

option(PGSIM_TESTS "Build the tests" OFF)
option(PGSIM_BENCHMARKS "Build the benchmarks" OFF)
option(PGSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PGSIM_WERROR "Treat warnings as errors" OFF)

include(cmake/Build.cmake)

find_package(absl REQUIRED)
pgsim_prefer_static_abseil()
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(sim)

file(GLOB cli_sources CONFIGURE_DEPENDS tools/cli/*.cc)
add_executable(pgsim_cli ${cli_sources})
target_link_libraries(pgsim_cli PRIVATE pgsim CLI11::CLI11)
target_include_directories(pgsim_cli PRIVATE "${PROJECT_SOURCE_DIR}")
set_target_properties(pgsim_cli PROPERTIES OUTPUT_NAME pgsim)

if(PGSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PGSIM_BENCHMARKS)
  add_subdirectory(bench)
endif()
