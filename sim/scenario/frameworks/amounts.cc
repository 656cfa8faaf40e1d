#include "sim/scenario/frameworks/amounts.h"

#include <algorithm>

#include "sim/base/limits.h"

namespace pgsim::sim {

FieldType StrategyType() { return Words(StrategyNames(), Form::kRayWord); }

const FieldTable& RepeatedBundleFields() {
  static const auto* const kFields =
      new FieldTable{{"count", Form::kCount, "How many equal bundles.", "1"},
                     {"resources", Form::kResources, "What each reserves.", kRequired}};
  return *kFields;
}

double ReadBundleAmount(const std::string& resource, const Input& field) {
  const double quantity = field.Quantity();
  if (quantity < 0)
    field.Fail("Ray accepts a negative amount in a bundle only by accident, and miscounts it");
  if (quantity > 0 && ToAmount(quantity) == 0) {
    field.Fail("Ray accepts an amount below 0.0001 in a bundle only by accident, and reserves nothing");
  }
  if (quantity != 0 && resource == "object_store_memory") {
    field.Fail("Ray accepts object_store_memory in a bundle only by accident, and can crash on removing it");
  }
  return quantity;
}

Quantities ReadBundle(const Input& input) {
  Quantities bundle = input.Quantities();
  for (const auto& [resource, field] : input.Entries()) {
    if (!field.is_null()) bundle[resource] = ReadBundleAmount(resource, field);
  }
  return bundle;
}

void ReadBundles(const Input& input, GroupStep& group) {
  if (input.is_map()) {
    group.rejection = {"bundles-form", "bundles must be a list, not a map"};
    return;
  }
  for (const Input& item : input.Items()) {
    if (!item.is_map()) {
      group.rejection = {"bundles-form", "bundles must be a list of resource dictionaries"};
    } else if (item.value().Find("resources") == nullptr && item.value().Find("count") == nullptr) {
      group.bundles.push_back({ReadBundle(item)});
    } else {
      const Fields repeated(item, RepeatedBundleFields());
      group.bundles.push_back(
          {ReadBundle(repeated.Get("resources")), repeated.Get("count").Integer(0, kMaxBundles)});
    }
  }
}

int BundleCount(const GroupStep& group) {
  int64_t count = 0;
  for (const BundleSpec& bundle : group.bundles) count += bundle.count;
  return static_cast<int>(std::min<int64_t>(count, kMaxBundles));
}

std::vector<Labels> ReadSelectors(const Input& input) {
  std::vector<Labels> selectors;
  for (const Input& item : input.Items()) selectors.push_back(item.is_null() ? Labels() : item.Texts());
  return selectors;
}

Quantities AcceleratorShare(const std::optional<Input>& type) {
  return type ? Quantities{{"accelerator_type:" + type->Text(), 0.001}} : Quantities();
}

Quantities WithoutZeros(Quantities quantities) {
  std::erase_if(quantities, [](const auto& entry) { return entry.second == 0; });
  return quantities;
}

Quantities Sum(Quantities a, const Quantities& b) {
  for (const auto& [resource, quantity] : b) a[resource] += quantity;
  return a;
}

}  // namespace pgsim::sim
