#include "sim/scenario/frameworks/transfer_queue.h"

#include <utility>

#include "sim/scenario/frameworks/versions.h"

namespace pgsim::sim {
namespace {

constexpr VersionNumber kFirstWithoutStorageGroup = {0, 1, 10};

const std::vector<std::string>& StorageBackends() {
  static const std::vector<std::string> kBackends = {"SimpleStorage", "MooncakeStore"};
  return kBackends;
}

}  // namespace

FieldTable TransferQueueSettings() {
  using enum Form;
  return {{"transfer_queue.version", kText, "pgsim's own: TransferQueue's release; 0.1.8 before verl 0.9.1."},
          {"transfer_queue.backend.storage_backend", Words(StorageBackends()),
           "Only the default has storage units.", "SimpleStorage"},
          {kStorageUnits, kPositive, "Storage units, of one CPU each.", "8"},
          {kStorageResource, kText, "Keeps the units to the nodes that have this resource."}};
}

TransferQueue ReadTransferQueue(const DottedSettings& settings, const char* usual_version) {
  const std::optional<Input> version = settings["transfer_queue.version"];
  const bool has_units =
      settings.Get("transfer_queue.backend.storage_backend").OneOf(StorageBackends()) == "SimpleStorage";
  const std::optional<Input> resource = settings[kStorageResource];
  return {.units = has_units ? settings.Get(kStorageUnits).Integer(1, kMaxFrameworkCount) : 0,
          .has_group =
              ChooseVersion(version, {"TransferQueue", "0.1.7", version ? "0.1.11" : usual_version}).number <
              kFirstWithoutStorageGroup,
          .required_resource = resource ? resource->Text() : ""};
}

void AddTransferQueue(const Recipe& recipe, const TransferQueue& queue, std::vector<Step>& steps) {
  recipe.AddAndWait(steps, recipe.Actor("transfer_queue.controller", {{"CPU", 1}}, ""),
                    "TransferQueue's controller");
  if (queue.units == 0) return;
  WorkStep units =
      recipe.Actor("transfer_queue.storage", {{"CPU", 1}}, queue.has_group ? "transfer_queue.pg" : "");
  if (queue.has_group) {
    recipe.AddAndWait(steps,
                      GroupStep{{.name = recipe.NameOf("transfer_queue.pg"),
                                 .bundles = {{{{"CPU", 1}}, queue.units}},
                                 .strategy = "SPREAD"}},
                      "TransferQueue's num_data_storage_units bundles");
    units.each_bundle = true;
  } else {
    units.count = queue.units;
    units.scheduling = {.policy = WorkPolicy::kAffinity};
    units.target.is_dealt = true;
    units.target.dealt_by_resource = queue.required_resource;
  }
  recipe.AddAndWait(steps, std::move(units),
                    queue.has_group ? "TransferQueue's storage units, the i-th in bundle i"
                                    : "TransferQueue's num_data_storage_units, tied to the nodes in turn");
}

}  // namespace pgsim::sim
