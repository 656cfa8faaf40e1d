#include "sim/output/page/frames.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sim/check/judge/facts.h"
#include "sim/check/judge/run.h"
#include "sim/output/narration.h"
#include "sim/output/page/breaches.h"
#include "sim/output/page/changes.h"
#include "sim/output/page/frame_ends.h"
#include "sim/output/page/host_changes.h"

namespace pgsim::sim {
namespace {

constexpr int64_t kFrameEffort = 20'000'000;
constexpr int64_t kFewestFrames = 20;
constexpr int64_t kMostFrames = 2000;
constexpr size_t kMostLinesInFrame = 30;

class FrameRecorder final : public Observer {
 public:
  Evidence& evidence() { return evidence_; }

  void BeginStep(std::string title) {
    ++step_;
    Say(true, std::move(title));
  }

  void OnNotice(const World& world, const Notice& notice) override {
    changes_.Hear(notice);
    NoteDeathOrRestart(world, notice);
    Say(notice.kind == NoticeKind::kClock, DescribeNotice(world, notice));
  }
  void OnTrace(const World& world, const TraceEvent& traced) override {
    if (traced.kind == TraceKind::kRootStep) step_ = traced.subject.index + 1;
    Say(traced.kind == TraceKind::kRootStep, DescribeTraceEvent(world, traced));
  }

  // The judge has just added to the evidence if this one did not hold.
  void OnExpectation(const World& world, int32_t expectation) override {
    const Program& program = *world.program;
    const Step& step = *program.expect_steps[program.expectations[expectation].source];
    const bool held = std::exchange(known_breaches_, evidence_.broken.size()) == evidence_.broken.size();
    const std::string text = step.generated ? step.description : DescribeExpectation(step);
    for (const Assertion& assertion : program.expectations[expectation].assertions)
      NoteBlocks(world, assertion, text, held);
    std::vector<Judgement>& list = held ? held_ : breaches_;
    if (list.size() == kMostLinesInFrame) {
      ++unlisted_;
      return;
    }
    Judgement& judgement = list.emplace_back();
    judgement.text = text;
    if (held) return;
    const BrokenAssertion& first = evidence_.broken.back();
    judgement.Add(world, *first.assertion, first.breach);
    for (const Assertion& assertion : program.expectations[expectation].assertions) {
      for (const Breach& breach : EveryBreach(world, assertion)) judgement.Add(world, assertion, breach);
    }
  }

  void WriteFrame(const World& world, JsonWriter& json) {
    json.Map([&] {
      json.Field("step", step_).Field("time", ToSeconds(world.now)).Field("title", title_);
      json.Field("lines", std::exchange(lines_, {})).Field("unlisted", std::exchange(unlisted_, 0));
      json.Maps("held", std::exchange(held_, {}),
                [&](const Judgement& one) { json.Field("text", one.text); });
      json.Maps("broken", std::exchange(breaches_, {}), [&](const Judgement& one) {
        json.Field("text", one.text).Field("happened", one.happened);
        json.Field("nodes", std::vector(one.nodes.begin(), one.nodes.end()));
        json.Field("work", std::vector(one.work.begin(), one.work.end()));
      });
      // Few frames have these.
      if (!deaths_.empty()) json.Field("deaths", std::exchange(deaths_, {}));
      if (!restarts_.empty()) json.Field("restarts", std::exchange(restarts_, {}));
      if (!blocks_.empty()) {
        json.Key("blocks").List([&] {
          for (const std::string& record : std::exchange(blocks_, {})) json.Raw(record);
        });
      }
      changes_.Write(world, json);
      host_changes_.Write(world, json);
    });
  }

 private:
  struct Judgement {
    std::string text;
    std::vector<std::string> happened;
    std::set<NodeId> nodes;
    std::set<WorkId> work;

    void Add(const World& world, const Assertion& assertion, const Breach& breach) {
      if (happened.size() < kMostLinesInFrame) {
        std::string line = DescribeBreach(world, assertion, breach);
        if (std::ranges::count(happened, line) == 0) happened.push_back(std::move(line));
      }
      for (const Subject& witness : breach.witnesses) {
        if (witness.kind != SubjectKind::kGroup) nodes.insert(NodeOf(world, witness));
        work.insert(WorkOf(world, witness));
      }
      nodes.erase(kNone);
      work.erase(kNone);
    }
  };

  void NoteBlocks(const World& world, const Assertion& assertion, const std::string& text, bool held) {
    const std::vector<Block> blocks = BlocksOf(world, assertion);
    const bool is_broken = !held && !blocks.empty() && FindBreach(world, assertion).has_value();
    for (const Block& block : blocks) {
      JsonWriter json;
      json.Map([&] {
        json.Field("name", block.name).Field("rule", text).Field("is_split", block.is_split);
        json.Field("is_broken", is_broken && block.is_split);
        std::vector<WorkId> work;
        std::vector<NodeId> nodes;
        for (const Subject& member : block.members) {
          work.push_back(WorkOf(world, member));
          nodes.push_back(NodeOf(world, member));
        }
        json.Field("work", work).Field("nodes", nodes);
      });
      blocks_.push_back(std::move(json).Finish());
    }
  }

  // A frame shows only the state that it ends in, which a death and a restart may leave as it was.
  void NoteDeathOrRestart(const World& world, const Notice& notice) {
    const NoticeKind kind = notice.kind;
    const Work* work = notice.work == kNone ? nullptr : &world.work[notice.work];
    const bool is_killed = kind == NoticeKind::kWorkEnded && work->state == WorkState::kDead &&
                           (work->cause == Cause::kKilled || !IsOnPurpose(work->cause));
    const bool is_loss = kind == NoticeKind::kWorkLost || kind == NoticeKind::kGroupLostBundles;
    const bool is_start = kind == NoticeKind::kWorkStarted || kind == NoticeKind::kGroupPlaced;
    const std::pair<GroupId, WorkId> party{work == nullptr ? notice.group : kNone, notice.work};
    if (is_loss) lost_.insert(party);
    std::vector<std::string>* list = is_start && lost_.erase(party) > 0 ? &restarts_ : nullptr;
    if (is_loss || is_killed || kind == NoticeKind::kNodeDied) list = &deaths_;
    if (list != nullptr && list->size() < kMostLinesInFrame) list->push_back(DescribeNotice(world, notice));
  }

  void Say(bool is_title, std::string text) {
    if (is_title) {
      title_ = std::move(text);
    } else if (!text.empty()) {
      lines_.size() < kMostLinesInFrame ? lines_.push_back(std::move(text)) : void(++unlisted_);
    }
  }

  ChangeWriter changes_;
  HostChangeWriter host_changes_;
  Evidence evidence_;
  size_t known_breaches_ = 0;
  int32_t step_ = 0;
  std::string title_ = "the cluster starts";
  std::vector<std::string> lines_;
  std::vector<Judgement> held_;
  std::vector<Judgement> breaches_;
  std::vector<std::string> blocks_;  // As JSON.
  std::vector<std::string> deaths_;
  std::vector<std::string> restarts_;
  std::set<std::pair<GroupId, WorkId>> lost_;
  int64_t unlisted_ = 0;
};

void WriteTopology(const Topology& topology, JsonWriter& json) {
  json.Key("resources").List([&] {
    for (ResourceId id{0}; id < topology.resources.size(); ++id) {
      const std::string& name = topology.resources.name(id);
      json.Map([&] {
        json.Field("name", name).Field("is_device", topology.resources.is_device(id));
        json.Field("is_memory", IsMemoryResource(name));
      });
    }
  });
  json.Maps("types", topology.types, [&](const NodeType& type) {
    json.Maps("totals", type.totals(), [&](const Need& total) {
      json.Field("resource", total.resource).Field("amount", ToDouble(total.amount));
    });
    json.Key("labels").List([&] {
      for (const auto& [key, value] : type.labels()) json.Put(std::vector{key, value});
    });
  });
  json.Maps("nodes", topology.nodes, [&](const NodeInfo& node) {
    json.Field("name", node.name).Field("ip", node.ip).Field("type", node.type);
  });
}

void WriteRequests(const World& world, JsonWriter& json) {
  const Program& program = *world.program;
  GroupId id{0};
  json.Maps("groups", world.groups, [&](const Group& group) {
    const GroupPlan& plan = program.groups[group.origin];
    json.Field("name", GroupName(world, id++)).Field("strategy", plan.spec().NodeStrategy());
    json.Field("shape_of", plan.request.shape_of).Key("shapes").List([&] {
      for (const Quantities& shape : plan.written) json.Put(FormatQuantities(shape));
    });
  });
  PlanId plan_id{0};
  json.Maps("plans", program.plans, [&](const WorkPlan& plan) {
    json.Field("id", plan_id++).Field("name", plan.name).Field("kind", NameOf(plan.kind));
    json.Field("first", plan.first).Field("numbered", plan.numbered);
    json.Field("asks", program.topology.Describe(plan.held));
  });
  json.Field("plan_of", program.declaration_of);
}

}  // namespace

struct LiveFrames::Recording {
  FrameRecorder recorder;
  std::vector<std::string> frames;
  int64_t steps = 0;
  int64_t stride = 1;

  void Cut(const World& world) {
    JsonWriter json;
    recorder.WriteFrame(world, json);
    frames.push_back(std::move(json).Finish());
    frames.back().pop_back();
  }
};

LiveFrames::LiveFrames() : recording_(std::make_unique<Recording>()) {}
LiveFrames::~LiveFrames() = default;

void LiveFrames::OnNotice(const World& world, const Notice& notice) {
  // A program's clock moves far too often to head a frame.
  if (notice.kind != NoticeKind::kClock) recording_->recorder.OnNotice(world, notice);
}

void LiveFrames::BeginStep(const World& world, const std::string& title) {
  // The length of the run is not known, so frames grow sparser as it goes on.
  constexpr size_t kFramesAtEachStride = 150;
  Recording& recording = *recording_;
  if (recording.steps++ % recording.stride == 0) {
    recording.Cut(world);
    if (recording.frames.size() % kFramesAtEachStride == 0) recording.stride *= 4;
  }
  recording.recorder.BeginStep(title);
}

void LiveFrames::Write(const World& world, JsonWriter& json) {
  recording_->Cut(world);
  json.Field("skips_steps", recording_->stride > 1).Key("frames").List([&] {
    for (const std::string& frame : recording_->frames) json.Raw(frame);
  });
  WriteTopology(world.program->topology, json);
  WriteRequests(world, json);
}

int64_t MostFramesFor(const Program& program) {
  return std::clamp(kFrameEffort / std::max<int64_t>(program.size(), 1), kFewestFrames, kMostFrames);
}

void WriteFrames(const Program& program, const Route& route, int64_t most_frames, JsonWriter& json) {
  const FrameEnds ends = FindFrameEnds(program, route, most_frames);
  RunState state(program);
  FrameRecorder recorder;
  Judge judge(state, &recorder.evidence(), &recorder);
  RouteChooser chooser(route);
  json.Field("skips_steps", ends.skips_steps).Key("frames").List([&] {
    auto cut = ends.after.begin();
    for (int64_t events = 1; judge.Advance(chooser); ++events) {
      if (cut == ends.after.end() || *cut != events) continue;
      recorder.WriteFrame(state.world, json);
      ++cut;
    }
    recorder.WriteFrame(state.world, json);
  });
  WriteTopology(program.topology, json);
  WriteRequests(state.world, json);
}

}  // namespace pgsim::sim
