pgsim_folder(tables PUBLIC pgsim_document absl::function_ref)
