# Compiler settings, and the rule that makes a folder of sim/ a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-Og")

# Parsing headers is most of the cost of compiling and linting, so each target is compiled as one file.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Ray's amounts and scores are plain IEEE arithmetic, which fused multiply-add would change.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These misfire inside std::optional, std::string and absl::InlinedVector.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict -Wno-subobject-linkage)
endif()
if(PGSIM_WERROR)
  add_compile_options(-Werror)
endif()
if(PGSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

function(pgsim_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 FOLDER "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/sim/${name}/*.cc")
  add_library(pgsim_${name} STATIC ${sources})
  target_include_directories(pgsim_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(pgsim_${name} PUBLIC ${FOLDER_PUBLIC} PRIVATE ${FOLDER_PRIVATE})
endfunction()
