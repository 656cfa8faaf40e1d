#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/check/judge/assertions.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"
#include "sim/base/words.h"

namespace pgsim::sim {
namespace {

std::string DescribeBounds(const std::vector<Bound>& bounds) {
  std::vector<std::string> parts;
  for (const Bound& bound : bounds) {
    const char* sign = kComparisonSigns[static_cast<int>(bound.comparison)];
    parts.push_back(bound.resource.empty() ? absl::StrCat(sign, " ", Decimal(bound.value), " s")
                                           : absl::StrCat(bound.resource, " ", sign, " ",
                                                          FormatQuantity(bound.resource, bound.value)));
  }
  return ListOf(parts);
}

std::string Setting(const std::string& variable, const std::optional<std::string>& value) {
  return value ? variable + "=" + Quoted(*value) : variable + " unset";
}

// `value_of` gives each of the claim's variables its value.
template <typename ValueOf>
std::string Settings(const ClaimSpec& claim, const ValueOf& value_of) {
  std::vector<std::string> parts;
  for (const auto& [variable, expected] : claim.variables)
    parts.push_back(Setting(variable, value_of(variable)));
  return ListOf(parts);
}

std::string Predicate(const ClaimSpec& claim) {
  std::vector<std::string> nodes;
  nodes.reserve(claim.nodes.size());
  for (const std::optional<Ref>& node : claim.nodes) nodes.push_back(node ? node->text : "none");
  const std::string is = claim.subjects.size() == 1 ? "is " : "are ";
  const std::string where = claim.about_nodes ? "with " : "on a node with ";
  switch (claim.kind) {
    case ClaimKind::kState:
      return is + claim.word;
    case ClaimKind::kNode:
    case ClaimKind::kNodes:
      return "on " + ListOf(nodes, 8);
    case ClaimKind::kGpuIds:
      return "with " + GpusText(claim.gpu_ids);
    case ClaimKind::kNodeResources:
      return where + DescribeBounds(claim.bounds);
    case ClaimKind::kNodeFree:
      return where + "free " + DescribeBounds(claim.bounds);
    case ClaimKind::kMaxNodes:
      return "on at most " + CountOf(claim.number, "node");
    case ClaimKind::kSameNodeBlocks:
      return absl::StrCat("with each block of ", claim.number, " on one node");
    case ClaimKind::kStartedAt:
      return "started at " + DescribeBounds(claim.bounds);
    case ClaimKind::kWaited:
      return "waited " + DescribeBounds(claim.bounds);
    case ClaimKind::kEnvironment:
      return "with " +
             Settings(claim, [&](const std::string& variable) { return claim.variables.at(variable); });
    case ClaimKind::kExitCode:
      return absl::StrCat("with exit code ", claim.number);
    case ClaimKind::kLocalRanks:
      return "with the local rank as the index of a device of its own";
    case ClaimKind::kDistinctDevices:
      return "share no device";
    case ClaimKind::kSameNode:
      return "share a node";
    case ClaimKind::kDistinctNodes:
      return "are on distinct nodes";
    case ClaimKind::kSameLabel:
      return "share one " + claim.word;
    case ClaimKind::kDistinctLabels:
      return "each have their own " + claim.word;
    case ClaimKind::kSameGpu:
      return "share their GPU";
    case ClaimKind::kDistinctGpus:
      break;
  }
  return "share no GPU";
}

std::string DescribeTime(const World& world, ClaimKind kind, const Subject& subject) {
  const Timing timing = TimingOf(world, subject);
  if (timing.started_at == kNever) return absl::StrCat("has not started (", StateOf(world, subject), ")");
  return kind == ClaimKind::kWaited
             ? "waited " + Decimal(ToSeconds(timing.started_at - timing.submitted_at)) + " s"
             : "started at " + Decimal(ToSeconds(timing.started_at)) + " s";
}

std::string DescribeView(const World& world, const ClaimSpec& spec, const Subject& subject) {
  const Environments environments(world);
  if (spec.kind == ClaimKind::kEnvironment) {
    const ProcessEnvironment process = environments.Of(subject);
    return "has " + Settings(spec, [&](const std::string& variable) { return process.Find(variable); });
  }
  const Rank& rank = world.rankings[subject.owner][subject.index];
  const VisibleList list = environments.VisibleTo(rank.work);
  const std::optional<std::string> opened = environments.OpenedByLocalRank(subject);
  return absl::StrCat("holds ", DeviceList(world, DevicesOf(world, subject)), ", but with ",
                      Setting(list.variable, list.value), " its local rank ", rank.local_rank, " opens ",
                      opened ? "device " + *opened : "nothing");
}

std::string DescribeHostJob(const World& world, const ClaimSpec& spec, const Subject& subject) {
  const HostJob& job = HostJobOf(world, subject);
  const std::optional<int> code = ExitCodeOf(job);
  if (spec.kind == ClaimKind::kExitCode && code) return absl::StrCat("has exit code ", *code);
  if (!job.WasGranted()) return absl::StrCat("is ", StateOf(world, subject));
  if (spec.kind == ClaimKind::kEnvironment) return DescribeView(world, spec, subject);
  return absl::StrCat(job.IsAlive() ? "runs on " : "ran on ", world.program->hosts[subject.owner].spec->name,
                      " with ", GpusText(GpuIdsOf(world, subject)));
}

// For the claims that compare the devices of a machine.
std::string DescribeHoldings(const World& world, const ClaimSpec& spec, const Subject& subject) {
  const NodeId node = NodeOf(world, subject);
  const std::vector<Device> devices = DevicesOf(world, subject, spec.kind != ClaimKind::kDistinctDevices);
  const std::string machine = SharedMachineName(world, node);
  return absl::StrCat(
      subject.kind == SubjectKind::kNode ? "has " : "is on " + world.program->NodeName(node) + " with ",
      devices.empty() ? "no GPU" : DeviceList(world, devices), machine.empty() ? "" : " of ", machine);
}

std::string DescribeWitness(const World& world, const ClaimSpec& spec, const Subject& subject,
                            const Bound* bound) {
  if (spec.kind == ClaimKind::kState) return absl::StrCat("is ", StateOf(world, subject));
  if (subject.kind == SubjectKind::kHostJob) return DescribeHostJob(world, spec, subject);
  if (IsAboutTime(spec.kind)) return DescribeTime(world, spec.kind, subject);
  const NodeId node = NodeOf(world, subject);
  if (node == kNone) return absl::StrCat("is on no node (", StateOf(world, subject), ")");
  const Topology& topology = world.program->topology;
  const std::string on = "is on " + topology.nodes[node].name;
  if (bound != nullptr) {
    const ResourceId resource = topology.resources.Find(bound->resource);
    const bool free = spec.kind == ClaimKind::kNodeFree;
    const Amount amount = free ? world.cluster.Free(node, resource) : world.cluster.Total(node, resource);
    return absl::StrCat(spec.about_nodes ? "" : on + ", which ", "has ", bound->resource, " ",
                        FormatQuantity(bound->resource, ToDouble(amount)), free ? " free" : "");
  }
  if (!spec.word.empty()) {
    const std::string* value = topology.Label(node, spec.word);
    return absl::StrCat(on, " (", value == nullptr ? "no " + spec.word : spec.word + "=" + *value, ")");
  }
  if (spec.kind == ClaimKind::kGpuIds) return on + " with " + GpusText(GpuIdsOf(world, subject));
  if (IsAboutDeviceIds(spec.kind)) return DescribeView(world, spec, subject);
  return IsAboutDevices(spec.kind) ? DescribeHoldings(world, spec, subject) : on;
}

}  // namespace

std::string DescribeBreach(const World& world, const Claim& claim, const Breach& breach) {
  std::vector<std::string> parts;
  parts.reserve(breach.witnesses.size());
  for (const Subject& subject : breach.witnesses) {
    parts.push_back(world.program->NameOf(subject) + " " +
                    DescribeWitness(world, *claim.spec, subject, breach.bound));
  }
  const std::string list = ListOf(parts, 4);
  return claim.spec->kind == ClaimKind::kMaxNodes && parts.size() > 1
             ? CountOf(std::ssize(parts), "node") + ": " + list
             : list;
}

std::string DescribeExpectation(const Step& step) {
  std::string text;
  std::string last_subjects;
  for (const ClaimSpec& claim : std::get<ExpectStep>(step.action).claims) {
    std::vector<std::string> names;
    names.reserve(claim.subjects.size());
    for (const Ref& ref : claim.subjects) names.push_back(ref.text);
    const std::string subjects = (claim.about_nodes ? "node " : "") + ListOf(names);
    if (subjects == last_subjects) {
      absl::StrAppend(&text, ", ", Predicate(claim));
    } else {
      absl::StrAppend(&text, text.empty() ? "" : "; ", subjects, " ", Predicate(claim));
    }
    last_subjects = subjects;
  }
  return text;
}

}  // namespace pgsim::sim
