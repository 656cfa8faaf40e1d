#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "sim/input/clusters/import.h"

namespace pgsim::sim {

enum class AmountSyntax : uint8_t {
  kKubernetes,  // Takes a unit, and is rounded up.
  kRay,         // A plain whole number.
};

// A group's size as its file gives it, in replicas.
struct SizeFields {
  MaybeInput replicas;  // The minimum, if absent.
  MaybeInput min;
  MaybeInput max;
  MaybeInput nodes_per_replica;
  int default_min = 0;
  int default_max = kNoMaximum;
};

// Whether a node finds out by itself how much of it it has.
bool IsDetectedByNode(const std::string& resource);

// Fills in one group from several sources, of which the first to give a value wins. The overrides come before
// all others, so what they replace is never read and may be a variable.
class GroupBuilder {
 public:
  // The first group to be built is the head's.
  GroupBuilder(Import& import, const std::string& name, SourceLocation location);

  Import& import() { return import_; }
  NodeGroup& group() { return group_; }
  const GroupOverrides& overrides() const { return overrides_; }
  bool is_head() const { return is_head_; }
  std::string Flag(const std::string& field, const std::string& value = "...") const;

  bool Has(const std::string& resource) const { return group_.resources.contains(resource); }
  void Offer(const std::string& resource, double amount);
  void Offer(const std::string& resource, const MaybeInput& amount, AmountSyntax syntax);
  void OfferLabel(const std::string& key, const std::string& value, const SourceLocation& location);
  void OfferLabels(const MaybeInput& labels);
  // What the node would detect on the machine that `--set GROUP.instance_type` names, if it names one.
  absl::Status OfferChosenInstanceType();
  // What Ray advertises on that machine, but for the model.
  void OfferMachine(const InstanceType& machine);
  // Unless some source has given it.
  void LeaveOpen(const std::string& resource, std::optional<double> likely = std::nullopt);
  // Gives a node with accelerators their model, as a resource and as a label, or else leaves it open.
  // `detected` is the GPU model of its machine, if that is known.
  void SettleModel(const std::string& detected);
  // The label that Ray makes of the name of a node's type.
  void OfferNodeGroupLabel(const std::string& type_name);

  // Takes what has been offered so far as all that the autoscaler knows. An override of something that the
  // node detects counts only where it replaces such an offer.
  void ShowToAutoscaler();

  // The head, in its own group, is beyond the file's maximum.
  absl::Status SetSize(const SizeFields& size);
  // For a source that counts nodes, the head among them.
  absl::Status SetSize(int count, int least, int most, int nodes_per_replica = 1);
  // `unit` is the seconds in one of the file's units.
  void SetIdleTimeout(const MaybeInput& timeout, int unit, double default_seconds);

  // Adds the group to the cluster. `why_open` completes the note on open resources; without it there
  // is no note.
  void Finish(const std::string& why_open);

 private:
  int64_t ReadBound(const Input& replicas, const std::string& field);
  absl::Status SetLimits(const SizeFields& size);
  absl::Status SetCount(const SizeFields& size);
  bool MayHave(const std::string& resource) const;
  std::string StatedModel() const;
  void KeepVisibleGpus();

  Import& import_;
  GroupOverrides overrides_;
  bool is_head_;
  NodeGroup group_;
  // What the file has given, even where an override came first.
  std::set<std::string> offered_;
  bool model_label_is_offered_ = false;
};

}  // namespace pgsim::sim
