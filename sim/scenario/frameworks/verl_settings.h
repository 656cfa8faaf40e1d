// verl's settings, and the job that they describe.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"
#include "sim/scenario/frameworks/transfer_queue.h"
#include "sim/scenario/frameworks/versions.h"

namespace pgsim::sim {

enum class VerlProgram : uint8_t { kPpo, kOneStepOff, kFullyAsync, kGeneration, kSupervised };

// One group for each "node".
struct VerlPool {
  std::string section;  // Of the settings that size it.
  int nodes = 1;
  int gpus_per_node = 8;

  int gpus() const { return nodes * gpus_per_node; }
};

// Inference engines that each get a pool of their own.
struct VerlReplicas {
  int count = 0;
  VerlPool each;
};

// The engines that run on the GPUs of the trainer's workers.
struct VerlHybridRollout {
  int tensor = 1;
  int gpus_per_server = 1;
  bool servers_hold_cpus = false;
};

struct VerlJob {
  VerlProgram program = VerlProgram::kPpo;
  int runner_cpus = 0;
  std::string device = "GPU";
  std::optional<std::string> accelerator_type;
  int colocate_count = 3;
  std::vector<std::string> roles;  // The prefix of each worker group's parts; never none.

  std::optional<TransferQueue> queue;
  VerlPool trainer;
  std::optional<VerlHybridRollout> hybrid;
  VerlReplicas rollout;
  bool has_reward_workers = false;  // In `reward_pool`, or else in the trainer's.
  bool reward_workers_hold_gpus = true;
  std::optional<VerlPool> reward_pool;        // Without workers it is counted, and never asked for.
  std::optional<int> gpus_per_reward_server;  // Only if those hold CPUs.
  VerlReplicas reward_replicas;
  std::optional<VerlPool> teacher_pool;

  std::optional<Rejection> rejection;  // The first thing that verl raises at.

  int64_t workers() const;
};

const FieldTable& VerlSettings();
std::vector<std::string> UnmodelledVerlSettings();
ChosenVersion VerlVersion(const Recipe& recipe);
VerlJob ReadVerlJob(const Recipe& recipe);

}  // namespace pgsim::sim
