// Every node has one of any resource whose name starts so, without declaring it. Serve limits its replicas on
// a node with these.
#pragma once

#include <string>

#include "sim/ray/cluster/resources.h"

namespace pgsim::sim {

inline constexpr const char* kImplicitPrefix = "node:__internal_implicit_resource_";

inline bool IsImplicitResource(const std::string& name) { return name.starts_with(kImplicitPrefix); }

// A node's totals, with each such resource that something asks for.
inline Quantities WithImplicitResources(Quantities totals, const ResourceTable& table) {
  for (ResourceId resource = kFirstCustom; resource < table.size(); ++resource) {
    if (IsImplicitResource(table.name(resource))) totals.try_emplace(table.name(resource), 1);
  }
  return totals;
}

}  // namespace pgsim::sim
