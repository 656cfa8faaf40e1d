// One simulated cluster of a Python program, with what its report needs. Only the Python package uses this.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pgsim/pgsim.h"
#include "sim/check/steering/pacer.h"
#include "sim/explain/diagnosis.h"
#include "sim/output/narration.h"
#include "sim/output/page/frames.h"

namespace pgsim::sim {

// The cluster that the options name, or else the one in `scenario`, which is JSON.
absl::StatusOr<Scenario> ReadProgramScenario(const Options& options, const std::string& scenario);

// The scenario that a run amounts to, ready to search.
struct RecordedScenario {
  std::shared_ptr<const Program> program;
  CallKeys keys;
};

// The steps that `generated` names were made by a library, so no fix may change them.
absl::StatusOr<RecordedScenario> ReadRecording(const Options& options, const std::string& scenario,
                                               CallKeys keys, const std::vector<std::string>& generated);

struct ClusterReport {
  std::string warnings;
  std::string diagnoses;
  std::string placement;  // With the trace, if one was asked for.
  std::vector<std::string> choices;
  std::string json;  // A map, like `page`.
  std::string page;
};

class ProgramCluster final : private SessionObserver {
 public:
  // The pacer must outlive it.
  ProgramCluster(Scenario cluster, SessionSettings settings, const Options& options, Pacer& pacer);

  Session& session() { return session_; }
  const Explanation& explanation() const { return explanation_; }
  // Takes the pacer over from any earlier cluster.
  absl::Status Start();
  void Stop();

  // These take a step or a node as it stands in a scenario.
  absl::StatusOr<const Step*> ReadCall(const std::string& step, const SourceLocation& location,
                                       bool is_generated);
  absl::StatusOr<NodeId> AddNode(const std::string& step);

  absl::Status Explain(const std::vector<Party>& stuck);
  absl::Status AddFixes(const RecordedScenario& recorded);
  ClusterReport Report();

 private:
  absl::StatusOr<Step> ReadOneStep(const std::string& text, const SourceLocation& location) const;
  void OnCall(const World& world, const SourceLocation& from, const std::string& what) override;
  void OnNotice(const World& world, const Notice& notice) override;
  void OnChoice(const Choice& choice, size_t picked);
  void Say(StoryLine::Kind kind, std::string text);

  Options options_;
  Pacer& pacer_;
  Session session_;
  std::vector<StoryLine> trace_;
  std::vector<std::string> choices_;
  std::optional<LiveFrames> frames_;
  std::string last_call_;
  Explanation explanation_;
};

}  // namespace pgsim::sim
