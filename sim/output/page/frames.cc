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
    std::vector<Judgement>& list = held ? held_ : breaches_;
    if (list.size() == kMostLinesInFrame) {
      ++unlisted_;
      return;
    }
    Judgement& judgement = list.emplace_back();
    judgement.text = step.generated ? step.description : DescribeExpectation(step);
    if (held) return;
    judgement.happened = evidence_.broken.back().happened;
    for (const Subject& witness : evidence_.broken.back().breach.witnesses) {
      if (witness.kind != SubjectKind::kGroup) judgement.nodes.insert(NodeOf(world, witness));
    }
    judgement.nodes.erase(kNone);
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
      });
      changes_.Write(world, json);
      host_changes_.Write(world, json);
    });
  }

 private:
  struct Judgement {
    std::string text;
    std::string happened;
    std::set<NodeId> nodes;
  };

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
