pgsim_folder(page PUBLIC pgsim_report)
