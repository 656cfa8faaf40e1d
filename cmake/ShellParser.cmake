# Builds tree-sitter and its grammar of bash as the target `tree_sitter_bash`. Debian 12 and conda-forge have no package
# of the grammar, so pip fetches both from their makers' source releases, through whichever index it is set up for.

enable_language(C)

set(default_downloads "${PROJECT_BINARY_DIR}/downloads")
if(DEFINED ENV{PGSIM_DOWNLOADS})
  set(default_downloads "$ENV{PGSIM_DOWNLOADS}")
endif()
set(PGSIM_DOWNLOADS "${default_downloads}" CACHE PATH "Where source archives are kept; fill it to build offline")

function(pgsim_fetch_source requirement archive sha256 variable)
  if(NOT EXISTS "${PGSIM_DOWNLOADS}/${archive}")
    find_package(Python REQUIRED COMPONENTS Interpreter)
    execute_process(
      COMMAND "${CMAKE_COMMAND}" -E env PIP_REQUIRE_VIRTUALENV=0
              "${Python_EXECUTABLE}" -m pip download --quiet --no-deps --no-binary tree-sitter,tree-sitter-bash
              --dest "${PGSIM_DOWNLOADS}" ${requirement}
      RESULT_VARIABLE failed ERROR_VARIABLE log)
    if(failed)
      message(FATAL_ERROR "pip could not fetch ${requirement}. Install pip, or put ${archive} in ${PGSIM_DOWNLOADS}.\n${log}")
    endif()
  endif()
  file(SHA256 "${PGSIM_DOWNLOADS}/${archive}" found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${PGSIM_DOWNLOADS}/${archive} is not the expected release; delete it and try again.")
  endif()
  string(REPLACE ".tar.gz" "" folder "${PROJECT_BINARY_DIR}/libraries/${archive}")
  if(NOT EXISTS "${folder}")
    file(ARCHIVE_EXTRACT INPUT "${PGSIM_DOWNLOADS}/${archive}" DESTINATION "${PROJECT_BINARY_DIR}/libraries")
  endif()
  set(${variable} "${folder}" PARENT_SCOPE)
endfunction()

pgsim_fetch_source(tree-sitter==0.25.2 tree-sitter-0.25.2.tar.gz
  fe43c158555da46723b28b52e058ad444195afd1db3ca7720c59a254544e9c20 runtime)
pgsim_fetch_source(tree-sitter-bash==0.25.1 tree_sitter_bash-0.25.1.tar.gz
  bfc0bdaa77bc1e86e3c6652e5a6e140c40c0a16b84185c2b63ad7cd809b88f14 grammar)

set(runtime "${runtime}/tree_sitter/core/lib")
add_library(tree_sitter_bash STATIC "${runtime}/src/lib.c" "${grammar}/src/parser.c" "${grammar}/src/scanner.c")
target_include_directories(tree_sitter_bash SYSTEM PUBLIC "${runtime}/include" PRIVATE "${runtime}/src" "${grammar}/src")
# Warnings and sanitizers are for pgsim's own code.
set_target_properties(tree_sitter_bash PROPERTIES COMPILE_OPTIONS "-w;-O1" UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
