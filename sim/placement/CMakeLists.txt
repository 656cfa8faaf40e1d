pgsim_folder(placement PUBLIC pgsim_model absl::flat_hash_map)
