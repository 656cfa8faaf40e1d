# Another project, which knows pgsim as it is installed, or as the folder PGSIM_SOURCE.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(PGSIM_SOURCE)
  add_subdirectory("${PGSIM_SOURCE}" pgsim EXCLUDE_FROM_ALL)
else()
  find_package(pgsim 0.1 REQUIRED)
endif()
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE pgsim::pgsim)
