# Another project, which knows pgsim only as it is installed.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

find_package(pgsim 0.1 REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE pgsim::pgsim)
