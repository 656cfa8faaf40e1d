pgsim_folder(packing PUBLIC pgsim_policies pgsim_tables pgsim_report PRIVATE absl::str_format)
