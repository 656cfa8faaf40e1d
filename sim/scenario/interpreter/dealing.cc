#include "sim/scenario/interpreter/dealing.h"

#include <map>
#include <vector>

namespace pgsim::sim {

bool IsDealtTo(const Program& program, const WorkPlan& plan, TypeId type) {
  const std::string& resource = plan.spec().target.dealt_by_resource;
  return resource.empty() ||
         program.topology.types[type].Total(program.topology.resources.Find(resource)) > 0;
}

// The copies are alike, so only the number on each node counts. Any of the nodes with the fewest is next.
NodeId DealNode(const World& world, WorkId id, Chooser& chooser) {
  const Program& program = *world.program;
  const WorkPlan& plan = program.PlanOf(id);
  std::map<NodeId, int32_t> dealt;
  for (WorkId copy = plan.first; copy < plan.first + plan.count; ++copy) {
    if (copy != id && world.work[copy].state != WorkState::kNotSubmitted) ++dealt[world.work[copy].target];
  }
  std::map<int32_t, std::vector<NodeId>> by_count;
  for (NodeId node{0}; node < world.cluster.node_count(); ++node) {
    if (world.cluster.IsUp(node) && IsDealtTo(program, plan, program.topology.nodes[node].type))
      by_count[dealt.contains(node) ? dealt.at(node) : 0].push_back(node);
  }
  if (by_count.empty()) return kNone;
  return ChooseAmong(chooser, ChoiceKind::kRandomNode, id, by_count.begin()->second);
}

}  // namespace pgsim::sim
