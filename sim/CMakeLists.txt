# Each folder depends only on those above it.
pgsim_folder(base PUBLIC absl::status absl::statusor absl::strings boost_headers
  PRIVATE Threads::Threads nlohmann_json::nlohmann_json)

pgsim_folder(ray/cluster PUBLIC base absl::inlined_vector absl::int128 absl::function_ref absl::flat_hash_map)
pgsim_folder(ray/devices PUBLIC ray/cluster)
pgsim_folder(ray/placement PUBLIC ray/cluster)
pgsim_folder(ray/autoscaler PUBLIC ray/cluster)
pgsim_folder(ray/core PUBLIC ray/devices ray/placement ray/autoscaler absl::btree)

pgsim_folder(scenario/hosts PUBLIC ray/cluster)
pgsim_folder(scenario PUBLIC scenario/hosts ray/core)
pgsim_folder(scenario/interpreter PUBLIC scenario)
pgsim_folder(scenario/session PUBLIC scenario/interpreter)
pgsim_folder(scenario/frameworks PUBLIC scenario)

pgsim_folder(input/documents PUBLIC base PRIVATE nlohmann_json::nlohmann_json yaml-cpp Iconv::Iconv absl::flat_hash_set)
pgsim_folder(input/tables PUBLIC input/documents ray/cluster)
pgsim_folder(input/shell PUBLIC input/documents PRIVATE tree_sitter_bash)
pgsim_folder(input/clusters PUBLIC input/tables input/shell)
pgsim_folder(input/jobs PUBLIC input/clusters scenario/frameworks)
set(settings "${CMAKE_CURRENT_SOURCE_DIR}/input/jobs/settings")
file(GLOB settings_files CONFIGURE_DEPENDS "${settings}/*.txt")
pgsim_embed(pgsim_input_jobs SettingsFiles "${settings}" ${settings_files})
pgsim_folder(input/scenarios PUBLIC input/jobs)

pgsim_folder(check/judge PUBLIC scenario/interpreter)
pgsim_folder(check/proof PUBLIC check/judge)
pgsim_folder(check/search PUBLIC check/proof)
pgsim_folder(check/steering PUBLIC check/search scenario/session)

pgsim_folder(sizing/solver PUBLIC absl::status absl::statusor PRIVATE absl::strings ${CMAKE_DL_LIBS})
# CBC is loaded at first need (coin.cc), so the build takes only its headers and its name.
target_include_directories(pgsim_sizing_solver SYSTEM PRIVATE "${PGSIM_CBC_INCLUDE_DIR}")
target_compile_definitions(pgsim_sizing_solver PRIVATE PGSIM_CBC_SONAME="${PGSIM_CBC_SONAME}")
pgsim_folder(sizing PUBLIC check/search sizing/solver)

pgsim_folder(explain PUBLIC sizing check/steering PRIVATE input/jobs)

pgsim_folder(lab/policies PUBLIC ray/placement)
pgsim_folder(lab/packing PUBLIC lab/policies input/tables ray/core)
pgsim_folder(lab/compare PUBLIC lab/policies input/tables check/judge)

pgsim_folder(output PUBLIC explain nlohmann_json::nlohmann_json absl::str_format)
pgsim_folder(output/lab PUBLIC output lab/packing lab/compare)
pgsim_folder(output/page PUBLIC output)
set(web "${CMAKE_CURRENT_SOURCE_DIR}/output/page/web")
file(GLOB web_files CONFIGURE_DEPENDS "${web}/*.html" "${web}/*.css" "${web}/*.js")
pgsim_embed(pgsim_output_page WebFiles "${web}" ${web_files})

pgsim_folder(api/examples PUBLIC input/scenarios)
set(examples "${PROJECT_SOURCE_DIR}/scenarios")
file(GLOB_RECURSE example_files CONFIGURE_DEPENDS "${examples}/*.json" "${examples}/*.jsonl" "${examples}/*.y*ml"
  "${examples}/*.sh")
pgsim_embed(pgsim_api_examples ExampleFiles "${examples}" ${example_files})
pgsim_folder(api PRIVATE input/scenarios output/lab output/page api/examples)
target_include_directories(pgsim_api PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(pgsim_api PRIVATE PGSIM_VERSION="${PROJECT_VERSION}")
add_library(pgsim ALIAS pgsim_api)
