pgsim_folder(page PUBLIC pgsim_report)

file(GLOB web_files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
pgsim_embed(pgsim_page WebFiles "${CMAKE_CURRENT_SOURCE_DIR}/web" ${web_files})
