pgsim_folder(compare PUBLIC pgsim_packing pgsim_formats)
