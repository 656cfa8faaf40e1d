pgsim_folder(compare PUBLIC pgsim_report pgsim_tables PRIVATE absl::str_format)
