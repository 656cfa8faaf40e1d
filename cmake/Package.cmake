# What `cpack` makes: one .deb of all that is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pgsim maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Given a cluster and a job, pgsim tells where every bundle, task and rank lands,
whether an invariant holds always, sometimes or never, and why something is
stuck. This package has the command, example scenarios and the C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# dpkg-shlibdeps cannot see a library that is loaded at run time, so dpkg is asked whose it is.
file(REAL_PATH "${PGSIM_CBC_LIBRARY}" cbc_file)
execute_process(COMMAND dpkg-query --search "${cbc_file}" OUTPUT_VARIABLE cbc_owner ERROR_QUIET)
if(cbc_owner MATCHES "^[^:]+")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_0}")
  include(CPack)
else()
  message(STATUS "No .deb can be made of this build, because its libraries are not from Debian packages")
endif()
