#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/words.h"
#include "sim/check/judge/assertions.h"
#include "sim/check/judge/devices.h"
#include "sim/check/judge/facts.h"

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

// `value_of` gives each of the assertion's variables its value.
template <typename ValueOf>
std::string Settings(const AssertionSpec& assertion, const ValueOf& value_of) {
  std::vector<std::string> parts;
  for (const auto& [variable, expected] : assertion.variables)
    parts.push_back(Setting(variable, value_of(variable)));
  return ListOf(parts);
}

std::string Predicate(const AssertionSpec& assertion) {
  std::vector<std::string> nodes;
  nodes.reserve(assertion.nodes.size());
  for (const std::optional<Ref>& node : assertion.nodes) nodes.push_back(node ? node->text : "none");
  const std::string is = assertion.subjects.size() == 1 ? "is " : "are ";
  const std::string where = assertion.about_nodes ? "with " : "on a node with ";
  switch (assertion.kind) {
    case AssertionKind::kState:
      return is + assertion.word;
    case AssertionKind::kNode:
    case AssertionKind::kNodes:
      return "on " + ListOf(nodes, 8);
    case AssertionKind::kGpuIds:
      return "with " + GpusText(assertion.gpu_ids);
    case AssertionKind::kNodeResources:
      return where + DescribeBounds(assertion.bounds);
    case AssertionKind::kNodeFree:
      return where + "free " + DescribeBounds(assertion.bounds);
    case AssertionKind::kMaxNodes:
      return "on at most " + CountOf(assertion.number, "node");
    case AssertionKind::kSameNodeBlocks:
      return absl::StrCat("with each block of ", assertion.number, " on one node");
    case AssertionKind::kSameLabelBlocks:
      return absl::StrCat("with each block of ", assertion.number, " in one ", assertion.word);
    case AssertionKind::kStartedAt:
      return "started at " + DescribeBounds(assertion.bounds);
    case AssertionKind::kWaited:
      return "waited " + DescribeBounds(assertion.bounds);
    case AssertionKind::kEnvironment:
      return "with " + Settings(assertion, [&](const std::string& variable) {
               return assertion.variables.at(variable);
             });
    case AssertionKind::kExitCode:
      return absl::StrCat("with exit code ", assertion.number);
    case AssertionKind::kLocalRanks:
      return "with the local rank as the index of a device of its own";
    case AssertionKind::kDistinctDevices:
      return "share no device";
    case AssertionKind::kSameNode:
      return "share a node";
    case AssertionKind::kDistinctNodes:
      return "are on distinct nodes";
    case AssertionKind::kSameLabel:
      return "share one " + assertion.word;
    case AssertionKind::kDistinctLabels:
      return "each have their own " + assertion.word;
    case AssertionKind::kSameGpu:
      return "share their GPU";
    case AssertionKind::kDistinctGpus:
      break;
  }
  return "share no GPU";
}

std::string DescribeTime(const World& world, AssertionKind kind, const Subject& subject) {
  const Timing timing = TimingOf(world, subject);
  if (timing.started_at == kNever) return absl::StrCat("has not started (", StateOf(world, subject), ")");
  return kind == AssertionKind::kWaited
             ? "waited " + Decimal(ToSeconds(timing.started_at - timing.submitted_at)) + " s"
             : "started at " + Decimal(ToSeconds(timing.started_at)) + " s";
}

std::string DescribeView(const World& world, const AssertionSpec& spec, const Subject& subject) {
  const Environments environments(world);
  if (spec.kind == AssertionKind::kEnvironment) {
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

std::string DescribeHostJob(const World& world, const AssertionSpec& spec, const Subject& subject) {
  const HostJob& job = HostJobOf(world, subject);
  const std::optional<int> code = ExitCodeOf(job);
  if (spec.kind == AssertionKind::kExitCode && code) return absl::StrCat("has exit code ", *code);
  if (!job.WasGranted()) return absl::StrCat("is ", StateOf(world, subject));
  if (spec.kind == AssertionKind::kEnvironment) return DescribeView(world, spec, subject);
  return absl::StrCat(job.IsAlive() ? "runs on " : "ran on ", world.program->hosts[subject.owner].spec->name,
                      " with ", GpusText(GpuIdsOf(world, subject)));
}

// For the assertions that compare the devices of a machine.
std::string DescribeHoldings(const World& world, const AssertionSpec& spec, const Subject& subject) {
  const NodeId node = NodeOf(world, subject);
  const std::vector<Device> devices = DevicesOf(world, subject, spec.kind != AssertionKind::kDistinctDevices);
  const std::string machine = SharedMachineName(world, node);
  return absl::StrCat(
      subject.kind == SubjectKind::kNode ? "has " : "is on " + world.program->NodeName(node) + " with ",
      devices.empty() ? "no GPU" : DeviceList(world, devices), machine.empty() ? "" : " of ", machine);
}

std::string DescribeWitness(const World& world, const AssertionSpec& spec, const Subject& subject,
                            const Bound* bound) {
  if (spec.kind == AssertionKind::kState) return absl::StrCat("is ", StateOf(world, subject));
  if (subject.kind == SubjectKind::kHostJob) return DescribeHostJob(world, spec, subject);
  if (IsAboutTime(spec.kind)) return DescribeTime(world, spec.kind, subject);
  const NodeId node = NodeOf(world, subject);
  if (node == kNone) return absl::StrCat("is on no node (", StateOf(world, subject), ")");
  const Topology& topology = world.program->topology;
  const std::string on = "is on " + topology.nodes[node].name;
  if (bound != nullptr) {
    const ResourceId resource = topology.resources.Find(bound->resource);
    const bool free = spec.kind == AssertionKind::kNodeFree;
    const Amount amount = free ? world.cluster.Free(node, resource) : world.cluster.Total(node, resource);
    return absl::StrCat(spec.about_nodes ? "" : on + ", which ", "has ", bound->resource, " ",
                        FormatQuantity(bound->resource, ToDouble(amount)), free ? " free" : "");
  }
  if (!spec.word.empty()) {
    const std::string* value = topology.Label(node, spec.word);
    return absl::StrCat(on, " (", value == nullptr ? "no " + spec.word : spec.word + "=" + *value, ")");
  }
  if (spec.kind == AssertionKind::kGpuIds) return on + " with " + GpusText(GpuIdsOf(world, subject));
  if (IsAboutDeviceIds(spec.kind)) return DescribeView(world, spec, subject);
  return IsAboutDevices(spec.kind) ? DescribeHoldings(world, spec, subject) : on;
}

}  // namespace

std::string DescribeBreach(const World& world, const Assertion& assertion, const Breach& breach) {
  std::vector<std::string> parts;
  parts.reserve(breach.witnesses.size());
  for (const Subject& subject : breach.witnesses) {
    parts.push_back(world.program->NameOf(subject) + " " +
                    DescribeWitness(world, *assertion.spec, subject, breach.bound));
  }
  const std::string list = ListOf(parts, 4);
  return assertion.spec->kind == AssertionKind::kMaxNodes && parts.size() > 1
             ? CountOf(std::ssize(parts), "node") + ": " + list
             : list;
}

std::string DescribeExpectation(const Step& step) {
  std::string text;
  std::string last_subjects;
  for (const AssertionSpec& assertion : std::get<ExpectStep>(step.action).assertions) {
    std::vector<std::string> names;
    names.reserve(assertion.subjects.size());
    for (const Ref& ref : assertion.subjects) names.push_back(ref.text);
    const std::string subjects = (assertion.about_nodes ? "node " : "") + ListOf(names);
    if (subjects == last_subjects) {
      absl::StrAppend(&text, ", ", Predicate(assertion));
    } else {
      absl::StrAppend(&text, text.empty() ? "" : "; ", subjects, " ", Predicate(assertion));
    }
    last_subjects = subjects;
  }
  return text;
}

}  // namespace pgsim::sim
