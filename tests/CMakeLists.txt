find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(pgsim_tests ${sources})
# Two halves, one for each core.
set_target_properties(pgsim_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  if(source MATCHES "/tests/(fit|clusters)/")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP libraries)
  else()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP simulator)
  endif()
endforeach()
# Test code itself gains nothing from optimisation but compile time.
target_compile_options(pgsim_tests PRIVATE -O0)
target_compile_definitions(pgsim_tests PRIVATE PGSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(pgsim_tests PRIVATE pgsim pgsim_report pgsim_formats pgsim_fit nlohmann_json::nlohmann_json
                                          rapidcheck GTest::gmock GTest::gtest_main Threads::Threads)
gtest_discover_tests(pgsim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

add_test(NAME CommandLine COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/cli/command_line.sh" "$<TARGET_FILE:pgsim_cli>"
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
