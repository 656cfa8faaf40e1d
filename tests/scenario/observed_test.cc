// Plays what the real scripts were seen to do, step by step and with the same pauses.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/input/documents/text_file.h"
#include "sim/scenario/hosts/allocator.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

const std::set<std::string>& CasesOutsideTheModel() {
  static const std::set<std::string> kCases = {"ge-nvidia-smi-error-text",  "ge-qstat-fails",
                                               "ge-resource-name-suffix",   "ge-clean-up-cannot-remove",
                                               "fc-unreaped-owner",         "hv-how-the-script-is-run",
                                               "hv-what-output-is-accepted"};
  return kCases;
}

std::vector<std::string> TextsOf(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& item : list.items) texts.push_back(item.text);
  return texts;
}

class ObservedHost {
 public:
  explicit ObservedHost(const Value& observed, uint64_t seed = 1) : chooser_(seed) {
    const std::map<std::string, const Allocator*> allocators = {
        {"grid_engine_prolog", &GridEngineProlog()},
        {"flink_uncoordinated", &FlinkDiscovery()},
        {"flink_coordinated", &CoordinatedFlinkDiscovery()}};
    const Value& start = At(observed, "start");
    setup_ = {.gpus = std::stoi(At(start, "gpus").text),
              .allocator = allocators.at(At(observed, "subject").text),
              .shuffles = At(observed, "steps.0").Find("shuffle") != nullptr,
              .has_nvidia_smi = start.Find("nvidia_smi") == nullptr};
    if (const Value* locks = start.Find("unwritable_locks")) {
      for (const std::string& gpu : TextsOf(*locks)) setup_.unwritable_locks.push_back(std::stoi(gpu));
    }
    if (const Value* locks = start.Find("locks")) {
      for (size_t i = 0; i < locks->keys.size(); ++i) AddOwner(locks->keys[i].text, locks->items[i].text);
    } else {
      for (const std::string& line : TextsOf(At(start, "records")))
        AddOwner(line, line.substr(line.find(' ') + 1));
    }
  }

  // Returns the job that the step is about.
  const HostJob& Play(const Value& step) {
    const std::string& action = At(step, "do").text;
    const std::string& id = At(step, step.Find("job") != nullptr ? "job" : "process").text;
    if (action == "exit") {
      for (HostJobId job{0}; job < std::ssize(tenants_); ++job) {
        if (tenants_[job].id == id) EndHostJob(CallOf(job));
      }
    } else if (action != "resume") {
      latest_[id] = Start({id, id, AmountOf(step), step.Find("environment_file") == nullptr});
    }
    // Both recorded pauses come just before the write.
    const HostJobId job = latest_.at(id);
    while (CanStep(host_, job) && (step.Find("pause") == nullptr || host_.jobs[job].phase != Phase::kWrite))
      StepHostJob(CallOf(job));
    return host_.jobs[job];
  }

  const std::vector<HostJob>& PlayConcurrently(const Value& step) {
    for (const std::string& id : TextsOf(At(step, "processes"))) Start({id, id, AmountOf(step)});
    while (true) {
      std::vector<HostJobId> ready;
      for (HostJobId job{0}; job < std::ssize(tenants_); ++job) {
        if (CanStep(host_, job)) ready.push_back(job);
      }
      if (ready.empty()) return host_.jobs;
      StepHostJob(CallOf(ChooseAmong(chooser_, ChoiceKind::kNextEvent, kNone, ready)));
    }
  }

  std::vector<std::string> Lines() const {
    std::vector<std::string> lines;
    for (const Ownership& entry : host_.owners)
      lines.push_back(absl::StrCat(entry.gpu, " ", tenants_[entry.owner].id.value_or("")));
    return lines;
  }

 private:
  static int AmountOf(const Value& step) {
    if (const Value* amount = step.Find("amount")) return std::stoi(amount->text);
    const std::string& request = At(step, "hard_resources").text;
    const size_t at = request.find("gpu=");
    return at == std::string::npos ? 0 : std::stoi(request.substr(at + 4));
  }

  HostJobId Add(Tenant tenant) {
    tenants_.push_back(std::move(tenant));
    host_.jobs.emplace_back();
    return static_cast<HostJobId>(tenants_.size() - 1);
  }
  void AddOwner(const std::string& gpu, const std::string& id) {
    host_.owners.push_back({std::stoi(gpu), Add({id, id})});
  }
  HostJobId Start(Tenant tenant) {
    const HostJobId job = Add(std::move(tenant));
    StartHostJob(CallOf(job));
    return job;
  }
  HostCall CallOf(HostJobId job) { return {setup_, tenants_, host_, HostId(), job, chooser_}; }

  HostSetup setup_;
  std::vector<Tenant> tenants_;
  Host host_;
  std::map<std::string, HostJobId> latest_;
  SeededChooser chooser_;
};

void ExpectAsObserved(const ObservedHost& host, const HostJob& job, const Value& seen) {
  const std::string grant = absl::StrJoin(job.taken, ",");
  if (const Value* code = seen.Find("exit")) {
    EXPECT_EQ(job.exit_code, std::stoi(code->text));
    EXPECT_EQ(job.state, code->text == "0" ? HostJobState::kRunning : HostJobState::kRefused);
  }
  if (const Value* variable = seen.Find("cuda_visible_devices")) {
    EXPECT_EQ(job.WasGranted() && job.sets_variable ? std::optional(grant) : std::nullopt,
              variable->kind == Value::Kind::kNull ? std::nullopt : std::optional(variable->text));
  }
  if (const Value* output = seen.Find("stdout"); output != nullptr && job.WasGranted()) {
    EXPECT_EQ(grant + "\n", output->text);
  }
  if (const Value* records = seen.Find("records")) {
    EXPECT_EQ(host.Lines(), TextsOf(*records));
  }
  if (const Value* locks = seen.Find("locks")) {
    std::vector<std::string> lines;
    for (size_t i = 0; i < locks->keys.size(); ++i)
      lines.push_back(locks->keys[i].text + " " + locks->items[i].text);
    EXPECT_EQ(host.Lines(), lines);
  }
}

void ExpectTheSameShuffles(const Value& observed, const Value& step) {
  std::set<std::string> ours;
  for (int seed = 1; seed <= std::stoi(At(step, "repeats_from_start").text); ++seed)
    ours.insert(absl::StrJoin(ObservedHost(observed, seed).Play(step).taken, ","));
  std::set<std::string> real;
  for (const Value::Key& key : At(step, "observed.cuda_visible_devices_counts").keys) real.insert(key.text);
  EXPECT_EQ(ours, real);
}

void ExpectTheSameGrantsInAnyOrder(const Value& observed, const Value& step) {
  for (uint64_t seed = 1; seed <= 50; ++seed) {
    ObservedHost host(observed, seed);
    std::vector<std::string> granted;
    int refused = 0;
    for (const HostJob& job : host.PlayConcurrently(step)) {
      if (job.WasGranted()) granted.push_back(absl::StrJoin(job.taken, ","));
      refused += job.state == HostJobState::kRefused ? 1 : 0;
    }
    EXPECT_THAT(granted, testing::UnorderedElementsAreArray(TextsOf(At(step, "observed.granted_sorted"))));
    EXPECT_EQ(refused, std::stoi(At(step, "observed.refused").text));
  }
}

TEST(ObservedAllocators, AreMatchedStepByStep) {
  int played = 0;
  const Value file = LoadJson("tests/data/devices/observed.json");
  for (const Value& observed : At(file, "cases").items) {
    if (CasesOutsideTheModel().contains(At(observed, "id").text)) continue;
    SCOPED_TRACE(At(observed, "id").text);
    ++played;
    ObservedHost host(observed);
    for (const Value& step : At(observed, "steps").items) {
      if (step.Find("shuffle") != nullptr) {
        ExpectTheSameShuffles(observed, step);
      } else if (step.Find("processes") != nullptr) {
        ExpectTheSameGrantsInAnyOrder(observed, step);
      } else if (const HostJob& job = host.Play(step); step.Find("observed") != nullptr) {
        ExpectAsObserved(host, job, At(step, "observed"));
      }
    }
  }
  EXPECT_EQ(played, 22);
}

TEST(ObservedAllocators, ThoseOutsideTheModelAreInTheManual) {
  const std::string manual = Must(ReadFile(ProjectPath("docs/devices.md")));
  for (const std::string& id : CasesOutsideTheModel()) EXPECT_THAT(manual, testing::HasSubstr(id));
}

}  // namespace
}  // namespace pgsim::sim
