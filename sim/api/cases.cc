#include "sim/api/cases.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/analysis/replay.h"
#include "sim/base/limits.h"
#include "sim/base/words.h"
#include "sim/document/text_file.h"
#include "sim/formats/read_scenario.h"
#include "sim/report/layout.h"
#include "sim/scenario/compile.h"
#include "sim/search/what_if.h"

namespace pgsim {
namespace {

constexpr std::pair<const char*, bool sim::Bugs::*> kBugSwitches[] = {
    {"zero-resource-ignores-group", &sim::Bugs::zero_resource_ignores_group},
    {"zero-resource-ignores-index", &sim::Bugs::zero_resource_ignores_index},
    {"train-separate-trainer-bundle", &sim::Bugs::train_separate_trainer_bundle},
};

}  // namespace

std::vector<std::string> HistoricalBugs() {
  std::vector<std::string> names;
  for (const auto& [name, member] : kBugSwitches) names.emplace_back(name);
  return names;
}

namespace sim {
namespace {

absl::StatusOr<Bugs> ReadBugs(const std::vector<std::string>& names) {
  Bugs bugs;
  for (const std::string& name : names) {
    const auto* found = std::find_if(std::begin(kBugSwitches), std::end(kBugSwitches),
                                     [&](const auto& entry) { return name == entry.first; });
    if (found == std::end(kBugSwitches)) {
      return absl::InvalidArgumentError(
          absl::StrCat("unknown bug ", Quoted(name), "; the bugs are ", ListOf(HistoricalBugs())));
    }
    bugs.*found->second = true;
  }
  return bugs;
}

absl::Status ValidateOptions(const Options& options) {
  if (options.copies < 0) return absl::InvalidArgumentError("the number of copies cannot be negative");
  if (options.budget.value_or(1) < 1) return absl::InvalidArgumentError("the budget must be at least 1");
  const double timeout = options.timeout.value_or(1);
  const bool is_sensible = timeout > 0 && timeout <= kMaxSeconds;
  if (!is_sensible) return absl::InvalidArgumentError("the timeout must be a positive number of seconds");
  return options.replay.empty() ? absl::OkStatus() : ParseToken(options.replay).status();
}

absl::StatusOr<std::vector<Scenario>> VariantsOf(absl::StatusOr<Scenario> scenario, const Options& options) {
  if (scenario.ok() && options.copies > 0) scenario = WithCopies(*std::move(scenario), options.copies);
  PGSIM_RETURN_IF_ERROR(scenario.status());
  if (options.kill_each_node) return KillEachNode(*scenario);
  std::vector<Scenario> just_one;
  just_one.push_back(*std::move(scenario));
  return just_one;
}

class Loader {
 public:
  Loader(Question question, const Options& options, const Bugs& bugs)
      : question_(question), options_(options), bugs_(bugs) {}

  void AddSource(const Source& source) {
    if (source.text) return AddFile(source.name, *source.text);
    const absl::StatusOr<std::vector<std::string>> files = ListScenarioFiles(source.name);
    if (!files.ok()) return cases_.push_back({source.name, files.status()});
    for (const std::string& file : *files) AddFile(file, ReadFile(file));
  }

  std::vector<Case> Finish() && {
    if (!options_.only.empty()) KeepNamed();
    if (!options_.replay.empty()) KeepReplayed();
    return std::move(cases_);
  }

 private:
  void AddFile(const std::string& file, absl::StatusOr<std::string> bytes) {
    if (!bytes.ok()) return cases_.push_back({file, bytes.status()});
    const std::string shown = file == "-" ? "<stdin>" : file;
    for (absl::StatusOr<Value>& document : ReadDocuments(shown, *std::move(bytes))) {
      absl::StatusOr<std::vector<Scenario>> variants =
          document.ok() ? VariantsOf(ReadScenario(shown, *document, {bugs_}), options_) : document.status();
      if (variants.ok()) {
        for (Scenario& variant : *variants)
          cases_.push_back({file, std::move(variant), question_ == Question::kExpand ? *document : Value()});
      } else if (cases_.empty() || cases_.back().scenario.status() != variants.status()) {
        // Every case of a matrix has the faults of its text, and once is enough.
        cases_.push_back({file, variants.status()});
      }
    }
  }

  template <typename Predicate>
  void KeepWhere(const Predicate& keeps, const std::string& fault) {
    std::erase_if(cases_, [&](const Case& one) { return one.scenario.ok() && !keeps(*one.scenario); });
    if (cases_.empty()) cases_.push_back({"", absl::InvalidArgumentError(fault)});
  }

  void KeepNamed() {
    std::vector<std::string> names;
    for (const Case& one : cases_) {
      if (one.scenario.ok()) names.push_back(one.scenario->name);
    }
    const std::string& only = options_.only;
    KeepWhere(
        [&](const Scenario& scenario) {
          return scenario.name == only || scenario.name.starts_with(only + "[");
        },
        absl::StrCat("no scenario is named ", Quoted(only), DidYouMean(only, names)));
  }

  void KeepReplayed() {
    const auto is_its_own = [&](const Scenario& scenario) {
      const auto program = Compile(scenario);
      return !program.ok() || TokenBelongsTo(options_.replay, **program);
    };
    KeepWhere(is_its_own,
              "the replay token belongs to none of these scenarios; use the file and options that it was "
              "made with");
  }

  Question question_;
  const Options& options_;
  Bugs bugs_;
  std::vector<Case> cases_;
};

}  // namespace

std::vector<Case> LoadCases(Question question, const std::vector<Source>& sources, const Options& options) {
  const absl::StatusOr<Bugs> bugs = ReadBugs(options.bugs);
  if (const absl::Status status = bugs.ok() ? ValidateOptions(options) : bugs.status(); !status.ok())
    return {{"", status}};
  Loader loader(question, options, *bugs);
  for (const Source& source : sources) loader.AddSource(source);
  return std::move(loader).Finish();
}

std::string ReplayPrefix(const std::string& file, const Options& options) {
  std::string command = "pgsim run " + ShellQuoted(file);
  for (const std::string& bug : options.bugs) absl::StrAppend(&command, " --bug ", bug);
  if (options.copies > 0) absl::StrAppend(&command, " --copies ", options.copies);
  return absl::StrCat(command, options.kill_each_node ? " --kill-each-node" : "", " --replay");
}

}  // namespace sim
}  // namespace pgsim
