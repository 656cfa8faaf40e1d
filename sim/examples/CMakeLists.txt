pgsim_folder(examples PUBLIC pgsim_base PRIVATE pgsim_formats)

set(folder "${PROJECT_SOURCE_DIR}/scenarios")
file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*.json" "${folder}/*.jsonl" "${folder}/*.yaml" "${folder}/*.yml")
pgsim_embed(pgsim_examples ExampleFiles "${folder}" ${files})
