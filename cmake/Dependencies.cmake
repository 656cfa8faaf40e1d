# Finds the libraries that pgsim is built with.

find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
find_package(absl QUIET)
find_package(nlohmann_json 3.10 QUIET)
find_package(CLI11 QUIET)
find_package(yaml-cpp QUIET)
# Only headers of Boost are used, and conda-forge's package of them has no CMake files.
find_path(PGSIM_BOOST_INCLUDE_DIR boost/spirit/home/x3.hpp)
if(PGSIM_BOOST_INCLUDE_DIR)
  set(Boost_FOUND ON)
  add_library(boost_headers INTERFACE IMPORTED)
  target_include_directories(boost_headers INTERFACE "${PGSIM_BOOST_INCLUDE_DIR}")
endif()
find_path(PGSIM_CBC_INCLUDE_DIR coin/Cbc_C_Interface.h)
find_library(PGSIM_CBC_LIBRARY CbcSolver)
if(PGSIM_CBC_INCLUDE_DIR AND PGSIM_CBC_LIBRARY)
  set(CBC_FOUND ON)
endif()

# Someone who runs `pip install` sees only this message, so it names all that is missing, and the cure.
set(libraries absl Boost nlohmann_json CLI11 yaml-cpp CBC)
set(debian_packages libabsl-dev libboost-dev nlohmann-json3-dev libcli11-dev libyaml-cpp-dev coinor-libcbc-dev)
set(missing "")
set(to_install "")
foreach(library package IN ZIP_LISTS libraries debian_packages)
  if(NOT ${library}_FOUND)
    string(APPEND missing " ${library}")
    string(APPEND to_install " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR
    "pgsim needs libraries that were not found:${missing}\n"
    "On Debian or Ubuntu:\n  sudo apt install${to_install}\n"
    "Elsewhere, with the environment.yml of pgsim:\n  conda env create -f environment.yml && conda activate pgsim")
endif()

# From version 0.8, the target has a namespace.
if(NOT TARGET yaml-cpp)
  add_library(yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp INTERFACE yaml-cpp::yaml-cpp)
endif()

# CBC is loaded at first need, by a name that differs between systems.
set(PGSIM_CBC_SONAME "${PGSIM_CBC_LIBRARY}")
execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${PGSIM_CBC_LIBRARY}" OUTPUT_VARIABLE headers ERROR_QUIET)
if(PGSIM_CBC_NAME)
  # tools/wheel puts a copy of this name on the search path of what it builds.
  set(PGSIM_CBC_SONAME "${PGSIM_CBC_NAME}")
elseif(headers MATCHES "SONAME +([^\n]+)")
  set(PGSIM_CBC_SONAME "${CMAKE_MATCH_1}")
endif()

# Loading Abseil's two dozen shared libraries takes longer than a small run. So each absl::NAME gets a twin
# absl_static::NAME, which is the archive beside it where there is one, as on Debian.
function(pgsim_add_static_abseil)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "^absl::")
  foreach(target IN LISTS targets)
    string(REPLACE "absl::" "absl_static::" twin ${target})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "INTERFACE_LIBRARY")
      add_library(${twin} INTERFACE IMPORTED)
    else()
      add_library(${twin} UNKNOWN IMPORTED)
      get_target_property(file ${target} LOCATION)
      string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive "${file}")
      if(EXISTS "${archive}")
        set(file "${archive}")
      endif()
      set_target_properties(${twin} PROPERTIES IMPORTED_LOCATION "${file}")
    endif()
    foreach(property IN ITEMS LINK_LIBRARIES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
      get_property(value TARGET ${target} PROPERTY INTERFACE_${property})
      string(REPLACE "absl::" "absl_static::" value "${value}")
      set_property(TARGET ${twin} PROPERTY INTERFACE_${property} "${value}")
    endforeach()
  endforeach()
endfunction()
pgsim_add_static_abseil()

# Rewrites a list of libraries so that programs link the twins. Shared libraries cannot, because Debian's
# archives are not position-independent.
function(pgsim_prefer_static_abseil list)
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  list(TRANSFORM ${list} REPLACE "^absl::(.+)" "$<IF:${is_program},absl_static::\\1,absl::\\1>")
  set(${list} "${${list}}" PARENT_SCOPE)
endfunction()
