pgsim_folder(tables PUBLIC pgsim_document)
