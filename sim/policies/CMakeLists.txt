pgsim_folder(policies PUBLIC pgsim_placement PRIVATE absl::flat_hash_map)
