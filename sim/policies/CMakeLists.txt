pgsim_folder(policies PUBLIC pgsim_placement absl::flat_hash_map)
