find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(pgsim_tests ${sources})
# Parts that can be compiled side by side.
set_target_properties(pgsim_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  if(source MATCHES "/tests/(fit|clusters)/")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP libraries)
  elseif(source MATCHES "/tests/(policies|packing|tables|compare|placement|model)/")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP policies)
  else()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP simulator)
  endif()
endforeach()
# Test code itself gains nothing from optimisation but compile time.
target_compile_options(pgsim_tests PRIVATE -O0)
target_compile_definitions(pgsim_tests PRIVATE PGSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(pgsim_tests PRIVATE pgsim pgsim_compare pgsim_page nlohmann_json::nlohmann_json
                                          rapidcheck GTest::gmock GTest::gtest_main Threads::Threads)
gtest_discover_tests(pgsim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

file(GLOB scripts CONFIGURE_DEPENDS cli/*.sh)
foreach(script IN LISTS scripts)
  get_filename_component(name "${script}" NAME_WE)
  add_test(NAME "cli.${name}" COMMAND bash "${script}" "$<TARGET_FILE:pgsim_cli>" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()
