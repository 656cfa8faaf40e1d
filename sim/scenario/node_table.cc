#include "sim/scenario/node_table.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/base/words.h"
#include "sim/ray/cluster/implicit_resources.h"

namespace pgsim::sim {
namespace {

std::optional<uint32_t> ParseIpv4(const std::string& text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, '.');
  if (parts.size() != 4) return std::nullopt;
  uint32_t address = 0;
  for (const absl::string_view part : parts) {
    uint32_t octet = 0;
    if (!absl::SimpleAtoi(part, &octet) || octet > 255) return std::nullopt;
    address = address * 256 + octet;
  }
  return address;
}

std::string FormatIpv4(uint32_t address) {
  return absl::StrCat(address >> 24U, ".", (address >> 16U) % 256, ".", (address >> 8U) % 256, ".",
                      address % 256);
}

std::set<std::string> NodesNamedBySelectors(const Topology& topology) {
  std::set<std::string> names;
  for (const NodeFilter& filter : topology.filters) {
    for (const LabelConstraint& constraint : filter.selector) {
      if (constraint.key == kNodeIdLabel) names.insert(constraint.values.begin(), constraint.values.end());
    }
  }
  return names;
}

}  // namespace

absl::Status NodeTable::Name(const std::string& name, NodeId first, int count,
                             const SourceLocation& location) {
  if (!by_name_.try_emplace(name, SubjectRange{{SubjectKind::kNode, kNone, first}, count}).second) {
    return location.Error(absl::StrCat("there is already a node named ", Quoted(name)));
  }
  return absl::OkStatus();
}

absl::Status NodeTable::Declare(const NodeSpec& spec) {
  PGSIM_RETURN_IF_ERROR(Name(spec.name, size(), spec.count.value_or(1), spec.location));
  return AddCopies(spec, 0, spec.count.value_or(1));
}

absl::Status NodeTable::DeclareSpares(const NodeSpec& spec, int count, int earlier) {
  return AddCopies(spec, spec.count.value_or(0) + earlier, count);
}

void NodeTable::FillAddresses(absl::FunctionRef<std::string()> draw) {
  for (Entry& entry : entries_) {
    if (entry.ip.empty()) entry.ip = draw();
  }
}

absl::Status NodeTable::AddCopies(const NodeSpec& spec, int first, int count) {
  const auto gpus = spec.resources.find("GPU");
  most_gpus_ += count * (gpus != spec.resources.end() ? static_cast<int64_t>(gpus->second)
                         : spec.host_job              ? kMaxHostGpus
                                                      : 0);
  const std::optional<uint32_t> first_address = ParseIpv4(spec.ip);
  if (first + count > 1 && !spec.ip.empty() && !first_address) {
    return spec.location.Error(
        absl::StrCat("with a count, ip must be an IPv4 address, not ", Quoted(spec.ip)));
  }
  if (first_address && int64_t{*first_address} + first + count - 1 > UINT32_MAX) {
    return spec.location.Error(absl::StrCat(count, " addresses from ", spec.ip, " run past 255.255.255.255"));
  }
  for (int copy = first; copy < first + count; ++copy) {
    Entry entry{spec.name, copy > 0 && first_address ? FormatIpv4(*first_address + copy) : spec.ip, &spec};
    if (copy < std::ssize(spec.ips)) entry.ip = spec.ips[copy];
    if (spec.count) {
      absl::StrAppend(&entry.name, "-", copy);
      PGSIM_RETURN_IF_ERROR(Name(entry.name, size(), 1, spec.location));
    }
    entries_.push_back(std::move(entry));
  }
  return absl::OkStatus();
}

absl::StatusOr<SubjectRange> NodeTable::Resolve(const Ref& ref) const {
  if (const auto found = by_name_.find(ref.text); found != by_name_.end()) return found->second;
  std::vector<std::string> names;
  constexpr size_t kMostSuggested = 2000;
  for (size_t node = 0; node < std::min(entries_.size(), kMostSuggested); ++node) {
    names.push_back(entries_[node].name);
  }
  return ref.location.Error(absl::StrCat("no node is named ", Quoted(ref.text), DidYouMean(ref.text, names)));
}

absl::StatusOr<NodeId> NodeTable::ResolveOne(const Ref& ref) const {
  PGSIM_ASSIGN_OR_RETURN(const SubjectRange range, Resolve(ref));
  if (range.count == 1) return range.first.node();
  return ref.location.Error(absl::StrCat(Quoted(ref.text), " stands for ", CountOf(range.count, "node"),
                                         "; name one, as in ", Quoted(ref.text + "-0")));
}

absl::Status NodeTable::ResolveAddresses(Quantities& quantities, const SourceLocation& location) const {
  Quantities resolved;
  for (const auto& [resource, quantity] : quantities) {
    absl::string_view name = resource;
    if (resource == kDriverAddress) {
      resolved[AddressResource(entries_[kHead].name, entries_[kHead].ip)] += quantity;
    } else if (absl::ConsumePrefix(&name, "node:<") && absl::ConsumeSuffix(&name, ">")) {
      PGSIM_ASSIGN_OR_RETURN(const NodeId node, ResolveOne({std::string(name), location}));
      resolved[AddressResource(entries_[node].name, entries_[node].ip)] += quantity;
    } else {
      resolved[resource] += quantity;
    }
  }
  quantities = std::move(resolved);
  return absl::OkStatus();
}

void NodeTable::BuildTopology(Program& program) const {
  Topology& topology = program.topology;
  std::map<std::pair<Demand, Labels>, TypeId> types;
  const auto type_of = [&](Quantities resources, const Labels& labels) {
    if (program.has_chosen_addresses) resources[kChosenAddress] = 1;
    const auto [entry, added] = types.try_emplace(
        {topology.resources.Intern(WithImplicitResources(resources, topology.resources)), labels},
        types.size());
    if (added) topology.types.emplace_back(topology.resources, entry->first.first, labels);
    return entry->second;
  };
  const auto is_asked_for = [&](const std::string& name) { return topology.resources.Find(name) != kNone; };
  const std::set<std::string> named = NodesNamedBySelectors(topology);
  const NodeSpec* plain_spec = nullptr;
  TypeId plain_type = kNone;
  for (const Entry& entry : entries_) {
    const std::string address = AddressResource(entry.name, entry.ip);
    const bool has_head_resource = topology.nodes.empty() && is_asked_for(kHeadResource);
    TypeId type = kNone;
    if (has_head_resource || is_asked_for(address) || named.contains(entry.name) || entry.detected_gpus > 0) {
      Quantities resources = entry.spec->resources;
      Labels labels = entry.spec->labels;
      if (entry.detected_gpus > 0) resources.try_emplace("GPU", entry.detected_gpus);
      if (has_head_resource) resources.try_emplace(kHeadResource, 1);
      if (is_asked_for(address)) resources.try_emplace(address, 1);
      if (named.contains(entry.name)) labels[kNodeIdLabel] = entry.name;
      type = type_of(resources, labels);
    } else {
      if (plain_spec != entry.spec) plain_type = type_of(entry.spec->resources, entry.spec->labels);
      plain_spec = entry.spec;
      type = plain_type;
    }
    topology.AddNode(entry.name, entry.ip, type);
    program.node_specs.push_back(entry.spec);
  }
  topology.MatchFilters();
}

}  // namespace pgsim::sim
