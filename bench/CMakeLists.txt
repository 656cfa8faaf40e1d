find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(pgsim_bench ${sources} "${PROJECT_SOURCE_DIR}/tests/ray/plain_scheduler.cc")
target_compile_definitions(pgsim_bench PRIVATE PGSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(pgsim_bench PRIVATE pgsim pgsim_output_lab pgsim_input_scenarios nlohmann_json::nlohmann_json benchmark::benchmark_main)
