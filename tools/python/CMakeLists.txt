find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

pybind11_add_module(pgsim_python NO_EXTRAS core.cc bind_lab.cc bind_programs.cc)
target_link_libraries(pgsim_python PRIVATE pgsim pgsim_input_scenarios pgsim_output_page)
# The bindings only copy values, and optimising them takes longer than compiling them.
target_compile_options(pgsim_python PRIVATE -O0)
# Other modules in the process, such as Ray's, have their own copies of the same templates.
target_link_options(pgsim_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
# With a name of its own, it shares no types or exception handlers with other modules of pybind11, such as torch's.
target_compile_definitions(pgsim_python PRIVATE PYBIND11_COMPILER_TYPE="_pgsim")
set(package "${CMAKE_CURRENT_BINARY_DIR}/pgsim")
set_target_properties(pgsim_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

file(GLOB guard_sources CONFIGURE_DEPENDS ../guard/*.cc)
add_library(pgsim_guard MODULE ${guard_sources})
target_include_directories(pgsim_guard PRIVATE "${PROJECT_SOURCE_DIR}")
# It is loaded before all else, so it must not decide which C++ library the program's packages get.
target_link_options(pgsim_guard PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections)
target_link_libraries(pgsim_guard PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(pgsim_guard PROPERTIES PREFIX "" OUTPUT_NAME _guard LIBRARY_OUTPUT_DIRECTORY "${package}"
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_options(pgsim_guard PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../guard/exports.map")
add_dependencies(pgsim_python pgsim_guard)

if(SKBUILD)
  set_target_properties(pgsim_cli pgsim_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS pgsim_python pgsim_guard DESTINATION pgsim)
  install(TARGETS pgsim_cli DESTINATION "${SKBUILD_SCRIPTS_DIR}")
else()
  # Lets the tests and the command use the package from the build folder.
  file(MAKE_DIRECTORY "${package}")
  file(GLOB modules CONFIGURE_DEPENDS pgsim/*.py pgsim/_simulator pgsim/_snapshot)
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
  endforeach()
  configure_file(pgsim-python.in "${PROJECT_BINARY_DIR}/pgsim-python" @ONLY)
endif()
