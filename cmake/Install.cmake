# What `cmake --install` gives: the command, the examples, the schema, and a library for find_package(pgsim).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The library is shared, so that its users need the headers and link flags of none of its dependencies.
get_property(objects GLOBAL PROPERTY PGSIM_FOLDERS)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(pgsim_shared SHARED ${objects})
target_link_libraries(pgsim_shared PRIVATE pgsim_api)
target_include_directories(pgsim_shared INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(pgsim_shared INTERFACE cxx_std_20)
# A minor release may add fields to the public structs, which changes the binary interface.
set_target_properties(pgsim_shared PROPERTIES
  OUTPUT_NAME pgsim EXPORT_NAME pgsim LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT APPLE)
  set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
  target_link_options(pgsim_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined LINKER:--as-needed)
  set_target_properties(pgsim_shared PROPERTIES LINK_DEPENDS "${exports}")
endif()
# Dependencies outside the system's folders, as in a conda environment, stay where the build found them.
set_target_properties(pgsim_cli pgsim_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS pgsim_cli)
install(TARGETS pgsim_shared EXPORT pgsim)
install(DIRECTORY include/pgsim TYPE INCLUDE)
install(DIRECTORY scenarios schema DESTINATION "${CMAKE_INSTALL_DATADIR}/pgsim")
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/pgsim")
install(EXPORT pgsim NAMESPACE pgsim:: FILE pgsimConfig.cmake DESTINATION "${package_directory}")
write_basic_package_version_file(pgsimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/pgsimConfigVersion.cmake" DESTINATION "${package_directory}")
