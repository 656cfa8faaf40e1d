pgsim_folder(examples PUBLIC pgsim_base)
