// The order in which Ray takes a group's bundles. It falls out of libstdc++'s string hash and unstable
// sort; both are spelled out here, so that it does not depend on the library that pgsim is built with.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sim/ray/cluster/bundles.h"
#include "sim/ray/cluster/chooser.h"

namespace pgsim::sim {

// libstdc++'s 64-bit std::hash<std::string>, read as signed.
int64_t ResourceNameHash(std::string_view name);

inline constexpr int32_t kLongestStableSort = 16;

// Leaves equal items where libstdc++'s std::sort does: in order up to that many items, permuted beyond.
void SortAsLibstdcxx(std::span<int32_t> items, absl::FunctionRef<bool(int32_t, int32_t)> before);

// For each resource, its place in the comparison of bundles, most significant first. `unknown` lists the
// resources whose real names the scenario does not give, so that their hashes are a choice.
std::vector<int32_t> RankResources(const ResourceTable& table, std::span<const ResourceId> unknown,
                                   Chooser& chooser);

// Sorts bundle indices, largest bundle first.
void SortBundles(const GroupRequest& group, std::span<const int32_t> resource_ranks,
                 std::span<int32_t> bundles);

}  // namespace pgsim::sim
