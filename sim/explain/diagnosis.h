// Why something is stuck, and what would fix it. docs/diagnoses.md explains each code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/deadline.h"
#include "sim/check/judge/run.h"

namespace pgsim::sim {

// Where several apply, the first wins.
enum class Code : uint8_t {
  kRejected,
  kTargetGone,
  kNeverFits,
  kFragmentedDevices,
  kDoesNotFitTogether,
  kQueueBlocked,
  kHeuristicMiss,
  kWrongBundle,
  kDeadlock,
  kHeldByOthers,
  kHeldUnseen,
  kEndedFirst,
  kInvariantBroken,
  kSharedDevice,
  kOvertaken,  // It takes the place of any other, which then stands in a note.
  // With an autoscaler, the last two take the place of the code that would apply without one.
  kStartsAfterScaling,
  kExceedsMaximum,
  kAutoscalerStall,
};

// `never-fits`: stable, for programs.
const char* NameOf(Code code);
// `never fits`: for people.
const char* TitleOf(Code code);

std::string NameOf(const World& world, const Party& party);

// Why some alike nodes, or one bundle, cannot take a request.
struct Obstacle {
  std::vector<NodeId> nodes;
  std::string name;
  std::string resource;  // Or a label selector that it fails.
  double total = 0;
  double free = 0;
  double shortfall = 0;
  std::vector<double> free_by_device;
  std::string text;
};

struct Change {
  std::string path;
  std::string value;     // As JSON.
  bool inserts = false;  // Into a list, before the entry at `path`.
};

struct Fix {
  std::string kind;
  std::string text;
  std::vector<Change> changes;
  bool solves_everything = true;     // If not, it was checked with the scenario's other problems set aside.
  std::optional<size_t> overtaking;  // The one of its diagnosis that it prevents, if that is enough.
  bool is_of_calls_so_far = false;   // It was checked on the calls that a Python program had made.
  Scenario checked;                  // The scenario that was found to pass always.
};

struct Diagnosis {
  Code code = Code::kHeldByOthers;
  Party party;  // Unset for a hung wait or a broken expectation.
  const Step* step = nullptr;
  const BrokenAssertion* broken = nullptr;
  const World* world = nullptr;  // The state that it describes: the end, unless its owner gave up earlier.
  std::string subject;
  std::string state;
  bool is_expected = false;

  std::string summary;
  std::vector<Obstacle> obstacles;  // Nearest first.
  int64_t unlisted_nodes = 0;
  std::vector<std::pair<std::string, std::string>> notes;  // A short label, and a sentence.

  std::string rule;
  std::string resource;
  std::vector<int> bundles;
  std::vector<std::string> similar;
  std::vector<NodeId> placement;   // For each bundle, or for the work: where it would fit now.
  std::vector<Party> culprits;     // The holders, the group in front, or the work that took its bundle.
  bool waits_for_holders = false;  // It would start if the culprits let go.
  bool is_a_sequel = false;        // Others of its kind that are stuck too keep it waiting.
  std::vector<Party> to_remove;
  std::vector<Party> sharers;  // The other copies and groups that it stands for.
  std::vector<std::string> cycle;
  std::vector<std::string> node_groups;  // That grow, or that are at their maximum.
  std::vector<NodeId> added_nodes;
  std::vector<std::string> alike;     // Groups that ask for the same, and share this diagnosis.
  std::vector<std::string> affected;  // What waits, or died, only because of this.
  std::vector<const Step*> affected_steps;
  std::vector<Notice> overtakings;

  std::vector<Fix> fixes;
};

struct Warning {
  std::string code;
  std::string text;
};

struct Explanation {
  std::vector<Diagnosis> diagnoses;
  int64_t undiagnosed = 0;  // Beyond the number that gets a diagnosis each.
  std::vector<Warning> warnings;
  bool fixes_timed_out = false;
};

// The result points into `run`.
absl::StatusOr<Explanation> Explain(const RunResult& run, bool with_fixes = true,
                                    const Deadline& deadline = {});

}  // namespace pgsim::sim
