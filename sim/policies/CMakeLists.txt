pgsim_folder(policies PUBLIC pgsim_placement)
