// Bundles as users and frameworks write them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/fields.h"
#include "sim/scenario/scenario.h"

namespace pgsim::sim {

FieldType StrategyType();
const FieldTable& RepeatedBundleFields();

// These refuse what Ray accepts in a bundle only by accident.
double ReadBundleAmount(const std::string& resource, const Input& field);
Quantities ReadBundle(const Input& input);
// Fills in `bundles`, or `rejection` where Ray would raise at their form.
void ReadBundles(const Input& input, GroupStep& group);
int BundleCount(const GroupStep& group);
std::vector<Labels> ReadSelectors(const Input& input);
// The sliver of `accelerator_type:<type>` that steers a request to such a node; nothing if no type is given.
Quantities AcceleratorShare(const std::optional<Input>& type);

Quantities WithoutZeros(Quantities quantities);
Quantities Sum(Quantities a, const Quantities& b);

}  // namespace pgsim::sim
