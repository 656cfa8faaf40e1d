// Ray's model as a running program drives it. Each call becomes one more step of a program that grows, so
// all that explains or shows a scenario's run takes a session's too.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/scenario/interpreter/advance.h"
#include "sim/scenario/session/growing_nodes.h"

namespace pgsim::sim {

// Names one call alike in every run that makes it.
using CallKey = int64_t;

class SessionObserver : public Observer {
 public:
  // Just before the call takes effect.
  virtual void OnCall(const World& /*world*/, const SourceLocation& /*from*/, const std::string& /*what*/) {}
};

// What the program has to follow up.
struct News {
  Notice notice;
  Cause cause = Cause::kNone;
};

struct SessionSettings {
  uint64_t address_seed = 1;
  bool is_hasty = false;  // Any call may be overtaken by the next.
  HybridSettings hybrid;
};

class Session final : private Listener {
 public:
  // The scenario gives the cluster, with any groups and entrypoint that it starts with. The chooser and the
  // observer must outlive the session.
  Session(Scenario cluster, const SessionSettings& settings, Chooser& chooser, SessionObserver& observer);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  absl::Status Start();

  const World& world() const { return *world_; }
  // The last state in which it waited, if that was kept, and otherwise the present one.
  const World& WorldWhereItWaited(const Party& party) const;
  CallKey KeyOf(const Party& party) const;
  // Unset if that call has not been made.
  Party PartyOf(CallKey key) const;

  // One step may serve any number of equal calls.
  const Step& Keep(Step step) { return steps_.emplace_back(std::move(step)); }
  // A thread that calls for running work, or for nobody.
  ScriptId OpenThread(WorkId owner);

  absl::StatusOr<NodeId> AddNode(NodeSpec spec);
  absl::StatusOr<GroupId> CreateGroup(ScriptId thread, const Step& step, CallKey key);
  // `argument_bytes` says how much of its arguments each node has.
  absl::StatusOr<WorkId> SubmitWork(ScriptId thread, const Step& step, CallKey key, GroupId group,
                                    const std::map<NodeId, int64_t>& argument_bytes);
  bool Submit(ScriptId thread, const Call& call);
  // Only for explanations: the thread waits for what the party will give.
  void NoteWait(ScriptId thread, const Party& party);

  void Apply(size_t position);
  bool has_news() const { return !news_.empty() && TakesCalls(*world_); }
  std::vector<News> TakeNews() { return std::exchange(news_, {}); }

  void RequestResources(std::vector<ShapeRequest> bundles);
  // Returns whether the autoscaler did anything.
  absl::StatusOr<bool> Autoscale();
  void MoveClock(Time to);

 private:
  void OnNotice(const Notice& notice) override;
  Context context() { return {*world_, chooser_, *this}; }
  // Makes room in every state for what the program has gained.
  void Grow();
  // `name` the first time, and `name[1]` the second, which turns the first into `name[0]`.
  std::string NumberedName(const std::string& name);
  absl::Status TakeOwnStep(const Step& step);

  SessionSettings settings_;
  Chooser& chooser_;
  SessionObserver& observer_;
  Program program_;
  GrowingNodes nodes_;
  std::unique_ptr<World> world_;
  std::deque<World> before_giving_up_;
  std::deque<Step> steps_;
  std::vector<News> news_;

  struct NameUse {
    int count = 0;
    std::string* first = nullptr;
  };
  std::map<std::string, NameUse> names_;
  std::vector<CallKey> work_keys_;
  std::vector<CallKey> group_keys_;
  absl::flat_hash_map<CallKey, Party> parties_;

  std::vector<ShapeRequest> requested_;
  bool autoscaler_is_current_ = false;
};

}  // namespace pgsim::sim
