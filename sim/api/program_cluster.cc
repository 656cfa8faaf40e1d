#include "sim/api/program_cluster.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/api/cases.h"
#include "sim/explain/session_diagnoses.h"
#include "sim/input/scenarios/read_step.h"
#include "sim/input/scenarios/scenario_files.h"
#include "sim/output/diagnosis_report.h"
#include "sim/output/placement_report.h"
#include "sim/output/run_report.h"
#include "sim/scenario/compile.h"

namespace pgsim::sim {
namespace {

constexpr size_t kMostKeptChoices = 200;

SessionSettings WithPace(SessionSettings settings, const Pacer& pacer) {
  settings.is_hasty = pacer.is_hasty();
  return settings;
}

}  // namespace

absl::StatusOr<Scenario> ReadProgramScenario(const Options& options, const std::string& scenario) {
  Options read{.bugs = options.bugs, .ray = options.ray};
  if (!scenario.empty()) return LoadCases(Question::kRun, {{"<program>", scenario}}, read).front().scenario;
  read.cluster = options.cluster;
  read.nodes = options.nodes;
  read.overrides = options.overrides;
  read.cluster_name = options.cluster_name;
  read.instance_types = options.instance_types;
  PGSIM_ASSIGN_OR_RETURN(Scenario cluster, LoadCases(Question::kRun, {}, read).front().scenario);
  if (!cluster.steps.empty() && std::holds_alternative<FrameworkStep>(cluster.steps.front().action)) {
    return cluster.steps.front().location.Error(
        "a program does not run beside the applications in serveConfigV2; for a verdict without them, give "
        "--set ignore=serveConfigV2");
  }
  return cluster;
}

absl::StatusOr<RecordedScenario> ReadRecording(const Options& options, const std::string& scenario,
                                               CallKeys keys, const std::vector<std::string>& generated) {
  PGSIM_ASSIGN_OR_RETURN(Scenario read, ReadProgramScenario(options, scenario));
  ForEachStep(read.steps, [&](Step& step) {
    const auto* group = std::get_if<GroupStep>(&step.action);
    const auto* work = std::get_if<WorkStep>(&step.action);
    if (group != nullptr || work != nullptr)
      step.generated = std::ranges::count(generated, group != nullptr ? group->name : work->name) > 0;
  });
  PGSIM_ASSIGN_OR_RETURN(auto program, Compile(std::move(read)));
  return RecordedScenario{std::move(program), std::move(keys)};
}

ProgramCluster::ProgramCluster(Scenario cluster, SessionSettings settings, const Options& options,
                               Pacer& pacer)
    : options_(options),
      pacer_(pacer),
      session_(std::move(cluster), WithPace(settings, pacer), pacer, *this) {
  if (options.page) frames_.emplace();
}

absl::Status ProgramCluster::Start() {
  Stop();
  PGSIM_RETURN_IF_ERROR(session_.Start());
  pacer_.Attach(&session_);
  pacer_.on_choice = [this](const Choice& choice, size_t picked) { OnChoice(choice, picked); };
  return absl::OkStatus();
}

void ProgramCluster::Stop() {
  pacer_.Attach(nullptr);
  pacer_.on_choice = nullptr;
}

absl::StatusOr<Step> ProgramCluster::ReadOneStep(const std::string& text,
                                                 const SourceLocation& location) const {
  PGSIM_ASSIGN_OR_RETURN(const Value document, ReadDocuments("<call>", text).front());
  Reading reading{"<call>"};
  Step step = ReadStep(Input(document, reading), {.ray = options_.ray});
  if (!reading.status.ok()) return location.Error(MessageOf(reading.status));
  step.location = location;
  return step;
}

absl::StatusOr<const Step*> ProgramCluster::ReadCall(const std::string& step, const SourceLocation& location,
                                                     bool is_generated) {
  PGSIM_ASSIGN_OR_RETURN(Step read, ReadOneStep(step, location));
  read.generated = is_generated;
  return &session_.Keep(std::move(read));
}

absl::StatusOr<NodeId> ProgramCluster::AddNode(const std::string& step) {
  PGSIM_ASSIGN_OR_RETURN(Step read, ReadOneStep(step, {"add_node"}));
  return session_.AddNode(std::move(std::get<AddNodeStep>(read.action).node));
}

absl::Status ProgramCluster::Explain(const std::vector<Party>& stuck) {
  PGSIM_ASSIGN_OR_RETURN(explanation_, ExplainSession(session_, stuck));
  return absl::OkStatus();
}

absl::Status ProgramCluster::AddFixes(const RecordedScenario& recorded) {
  return AddRecordedFixes(session_, *recorded.program, recorded.keys, explanation_);
}

ClusterReport ProgramCluster::Report() {
  const World& world = session_.world();
  const Style style{options_.colour, options_.full};
  // The headline, and what the program raised with its place.
  constexpr size_t kLinesAbove = 4;
  ClusterReport report{WarningText(explanation_, style), DiagnosisText(explanation_, {}, style, kLinesAbove),
                       TraceText(trace_, style) + PlacementTables(world, style), choices_};
  JsonWriter json;
  json.Map([&] {
    WriteExplanation(world, explanation_, json);
    if (options_.json) WritePlacement(world, json);
    WriteTrace(trace_, json);
  });
  report.json = std::move(json).Finish();
  if (!frames_) return report;
  JsonWriter page;
  page.Map([&] {
    WriteProblems(explanation_, {}, page);
    frames_->Write(world, page);
  });
  report.page = std::move(page).Finish();
  return report;
}

void ProgramCluster::OnCall(const World& world, const SourceLocation& from, const std::string& what) {
  if (!options_.trace && !frames_) return;
  const std::string text = from.line == 0 ? what : absl::StrCat(from.file, ":", from.line, ": ", what);
  if (std::exchange(last_call_, text) == text) return;
  if (options_.trace) Say(StoryLine::Kind::kStep, text);
  if (frames_) frames_->BeginStep(world, text);
}

void ProgramCluster::OnNotice(const World& world, const Notice& notice) {
  if (frames_) frames_->OnNotice(world, notice);
  if (notice.kind == NoticeKind::kOvertook && choices_.size() < kMostKeptChoices)
    choices_.push_back(DescribeNotice(world, notice));
  if (options_.trace && notice.kind != NoticeKind::kClock)
    Say(StoryLine::Kind::kEvent, DescribeNotice(world, notice));
}

void ProgramCluster::OnChoice(const Choice& choice, size_t picked) {
  if (choice.kind == ChoiceKind::kNextEvent || (!options_.trace && choices_.size() >= kMostKeptChoices))
    return;
  std::string text = DescribeChoice(session_.world(), choice, picked);
  if (!text.empty() && choices_.size() < kMostKeptChoices) choices_.push_back(text);
  if (options_.trace) Say(StoryLine::Kind::kChoice, std::move(text));
}

void ProgramCluster::Say(StoryLine::Kind kind, std::string text) {
  if (!text.empty()) trace_.push_back({kind, session_.world().now, std::move(text)});
}

}  // namespace pgsim::sim
