#include "sim/input/clusters/launcher_keys.h"

#include "sim/input/clusters/keys.h"

namespace pgsim::sim {

void CheckLauncherKeys(const Input& config, Import& import) {
  CheckKeys(config,
            {.shaping = {"max_workers", "min_workers", "available_node_types", "head_node_type", "head_node",
                         "worker_nodes", "idle_timeout_minutes", "head_start_ray_commands",
                         "worker_start_ray_commands"},
             .harmless = {"cluster_name", "upscaling_speed", "provider", "auth", "docker", "file_mounts",
                          "cluster_synced_files", "file_mounts_sync_continuously", "rsync_exclude",
                          "rsync_filter", "metadata", "initialization_commands", "setup_commands",
                          "head_setup_commands", "worker_setup_commands", "no_restart",
                          // Those of Ray 1.
                          "initial_workers", "autoscaling_mode", "target_utilization_fraction",
                          "worker_default_node_type"},
             .is_closed = true},
            import);
  CheckKeys(Child(config, "provider"),
            {.shaping = {"head_ip", "worker_ips"},
             .misplaced = {"min_workers", "max_workers", "available_node_types", "head_node_type"}},
            import);
}

void CheckNodeTypeKeys(const Input& type, Import& import) {
  CheckKeys(
      type,
      {.shaping = {"node_config", "resources", "labels", "min_workers", "max_workers", "idle_timeout_s"},
       .harmless = {"initialization_commands", "worker_setup_commands", "docker"},
       .is_closed = true},
      import);
  // A misspelt machine needs no check, since what it would give is then open.
  CheckKeys(Child(type, "node_config"),
            {.shaping = {"guestAccelerators"}, .misplaced = {"min_workers", "max_workers"}}, import);
  for (const auto& [key, amount] : EntriesOf(Child(type, "resources"))) {
    if (key == "min_workers" || key == "max_workers" || key == "num_cpus" || key == "num_gpus")
      import.Refuse(amount.location(), key, "to Ray, " + key + " here is a custom resource");
  }
}

}  // namespace pgsim::sim
