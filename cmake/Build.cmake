# Compiler settings, and the rule that makes a folder of sim/ a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-Og")

# Parsing headers is most of the cost of compiling and linting, so each target is compiled as one file.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Ray's amounts and scores are plain IEEE arithmetic, which fused multiply-add would change.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wswitch-enum -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These misfire inside std::optional, std::string and absl::InlinedVector.
  add_compile_options(-Wno-array-bounds -Wno-maybe-uninitialized -Wno-restrict -Wno-subobject-linkage)
endif()
if(PGSIM_WERROR)
  add_compile_options(-Werror)
endif()
if(PGSIM_INSTALL OR PGSIM_PYTHON)
  # One set of objects serves the command and the shared libraries. The flag keeps calls within them inlined.
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  add_compile_options(-fno-semantic-interposition)
endif()
if(PGSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

if(PGSIM_PRECOMPILE)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cc" CONTENT "")
  add_library(pgsim_headers OBJECT "${PROJECT_BINARY_DIR}/empty.cc")
  target_link_libraries(pgsim_headers PRIVATE absl::statusor)
  target_precompile_headers(pgsim_headers PRIVATE
    <algorithm> <cmath> <functional> <map> <memory> <numeric> <optional> <set> <span> <string> <variant> <vector>
    <absl/container/flat_hash_map.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
    <absl/strings/str_cat.h> <absl/strings/str_join.h> <absl/strings/str_split.h>)
endif()

# The folder sim/a/b becomes the target pgsim_a_b. Its libraries may be other folders, by their paths.
function(pgsim_folder path)
  cmake_parse_arguments(PARSE_ARGV 1 FOLDER "" "" "PUBLIC;PRIVATE")
  string(REPLACE "/" "_" name ${path})
  foreach(list IN ITEMS FOLDER_PUBLIC FOLDER_PRIVATE)
    list(TRANSFORM ${list} PREPEND pgsim_ REGEX "^(base|ray|scenario|input|check|sizing|explain|lab|output|api)(/|$)")
    list(TRANSFORM ${list} REPLACE "/" "_" REGEX "^pgsim_")
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/sim/${path}/*.cc")
  add_library(pgsim_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY PGSIM_FOLDERS pgsim_${name})
  target_include_directories(pgsim_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  pgsim_prefer_static_abseil(FOLDER_PUBLIC)
  pgsim_prefer_static_abseil(FOLDER_PRIVATE)
  target_link_libraries(pgsim_${name} PUBLIC ${FOLDER_PUBLIC} PRIVATE ${FOLDER_PRIVATE})
  if(PGSIM_PRECOMPILE)
    target_precompile_headers(pgsim_${name} REUSE_FROM pgsim_headers)
  endif()
endfunction()
