pgsim_folder(document PUBLIC pgsim_base PRIVATE nlohmann_json::nlohmann_json yaml-cpp Iconv::Iconv absl::flat_hash_set)
