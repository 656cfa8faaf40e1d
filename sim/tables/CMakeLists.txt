pgsim_folder(tables PUBLIC pgsim_document pgsim_model absl::function_ref PRIVATE boost_headers)
