find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

pybind11_add_module(pgsim_python NO_EXTRAS core.cc)
target_link_libraries(pgsim_python PRIVATE pgsim pgsim_input_scenarios)
# The bindings only copy strings, and optimising them takes longer than compiling them.
target_compile_options(pgsim_python PRIVATE -O0)
if(NOT APPLE)
  # Other modules in the process, such as Ray's, have their own copies of the same templates.
  target_link_options(pgsim_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()
set(package "${CMAKE_CURRENT_BINARY_DIR}/pgsim")
set_target_properties(pgsim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

if(SKBUILD)
  set_target_properties(pgsim_cli pgsim_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS pgsim_python DESTINATION pgsim)
  install(TARGETS pgsim_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
else()
  # Lets the tests import the package from the build folder.
  file(MAKE_DIRECTORY "${package}")
  file(GLOB modules CONFIGURE_DEPENDS pgsim/*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
  endforeach()
endif()
