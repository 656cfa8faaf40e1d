# A project of its own, which tools/fuzz builds with clang: all of pgsim is instrumented.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_BUILD_TYPE Fuzz CACHE STRING "")
set(CMAKE_CXX_FLAGS_FUZZ -O1 CACHE STRING "")
project(pgsim_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-g1 -w -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
                    -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)
add_subdirectory(../.. pgsim EXCLUDE_FROM_ALL)

add_library(readers STATIC readers.cc)
target_link_libraries(readers PUBLIC pgsim_input_scenarios)

foreach(name Json Yaml Shell Csv Engine)
  string(TOLOWER "fuzz_${name}" target)
  file(CONFIGURE OUTPUT "${target}.cc" @ONLY CONTENT [[
#include "tests/fuzz/targets.h"
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  pgsim::sim::Fuzz@name@({data, size});
  return 0;
}
]])
  add_executable(${target} "${CMAKE_CURRENT_BINARY_DIR}/${target}.cc")
  target_link_libraries(${target} PRIVATE readers)
endforeach()

target_sources(fuzz_csv PRIVATE csv.cc)
target_link_libraries(fuzz_csv PRIVATE pgsim_output_lab)
target_sources(fuzz_engine PRIVATE engine.cc mutate.cc)
target_compile_definitions(fuzz_engine PRIVATE PGSIM_LIBFUZZER)
target_link_libraries(fuzz_engine PRIVATE pgsim pgsim_output)
