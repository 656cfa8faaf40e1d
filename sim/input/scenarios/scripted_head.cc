#include "sim/input/scenarios/scripted_head.h"

#include "absl/strings/str_cat.h"
#include "sim/base/quantity.h"
#include "sim/base/words.h"

namespace pgsim::sim {

absl::Status UseScriptedHead(const OwnHead& own, Scenario& scenario) {
  if (scenario.nodes.empty()) return absl::OkStatus();
  NodeSpec& head = scenario.nodes.front();
  const bool is_one_node = head.count.value_or(1) == 1 && head.max_count.value_or(1) <= 1;
  // Anywhere but on one bare machine, Ray runs before the job does.
  const bool is_bare_machine =
      is_one_node && scenario.nodes.size() == 1 && head.location.file.starts_with("--nodes");
  if (own.is_implied && !is_bare_machine) return absl::OkStatus();
  Quantities amounts = own.stated;
  for (const auto& [resource, listed] : own.listed) {
    if (QuantityIn(own.stated, resource) > listed) {
      return own.location.Error(absl::StrCat("Ray does not start: it is told of more ", resource,
                                             "s than the ", Decimal(listed), " that are visible to it"));
    }
    if (QuantityIn(head.resources, resource) > listed) amounts.try_emplace(resource, listed);
  }
  for (const auto& [resource, amount] : amounts) {
    if (QuantityIn(head.resources, resource) == amount) continue;
    const std::string fact =
        absl::StrCat("this starts Ray's head with ", Decimal(amount), " ", resource, amount == 1 ? "" : "s");
    if (!is_one_node) {
      return own.location.Error(absl::StrCat(
          fact, ", unlike the nodes of group ", head.name,
          "; describe the nodes as Ray is started on them, or give the head a group of its own"));
    }
    head.resources[resource] = amount;
    head.open.erase(resource);
    scenario.notes.push_back(
        ImportNote{own.location, fact + ", so that is what " + head.name + " has here"}.Message());
  }
  return absl::OkStatus();
}

}  // namespace pgsim::sim
