#include "sim/explain/setting_options.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/explain/step_tree.h"

namespace pgsim::sim {
namespace {

// A bundle is a map of resources, or has one beside a count.
template <typename SomeValue>
SomeValue& ResourcesOfBundle(SomeValue& bundle) {
  const Value* inner = bundle.Find("resources");
  return *(inner == nullptr ? &bundle : &bundle.items[inner - bundle.items.data()]);
}

int CountOfBundle(const Value& bundle) {
  return static_cast<int>(NumberIn(bundle.Find("count")).value_or(1));
}

Value Capped(Value bundles, const std::string& key, double cap) {
  for (Value& bundle : bundles.items) {
    Value& resources = ResourcesOfBundle(bundle);
    if (NumberIn(resources.Find(key)) > cap) Put(resources, key, cap == 0 ? Value() : ValueOfNumber(cap));
  }
  return bundles;
}

// A bundle with several GPUs becomes one for each, of which the first keeps the rest.
Value WithOneGpuEach(const Value& bundles) {
  constexpr double kMostGpus = 64;
  Value split{.kind = Value::Kind::kList};
  for (const Value& bundle : bundles.items) {
    const auto gpus =
        static_cast<size_t>(std::clamp(NumberIn(bundle.Find("GPU")).value_or(0), 0.0, kMostGpus));
    split.items.push_back(bundle);
    if (gpus < 2) continue;
    Put(split.items.back(), "GPU", ValueOfNumber(1));
    Value one;
    Put(one, "GPU", ValueOfNumber(1));
    split.items.insert(split.items.end(), gpus - 1, one);
  }
  return split;
}

Value WithoutLast(Value bundles, int dropped) {
  while (dropped > 0) {
    const int count = CountOfBundle(bundles.items.back());
    count > dropped ? Put(bundles.items.back(), "count", ValueOfNumber(count - dropped))
                    : bundles.items.pop_back();
    dropped -= count;
  }
  return bundles;
}

// A selector, or a list of them, with each value that no node has replaced by one that resembles it.
Value WithLabelsThatExist(const World& world, Value selector) {
  for (size_t entry = 0; entry < selector.items.size(); ++entry) {
    Value& item = selector.items[entry];
    if (selector.keys.empty()) {
      item = WithLabelsThatExist(world, item);
      continue;
    }
    const std::vector<std::string> values = ValuesOfLabel(world, selector.keys[entry].text, {});
    const std::vector<std::string> meant = Similar(item.text, values);
    if (std::ranges::count(values, item.text) == 0 && meant.size() == 1) item = ValueOfText(meant.front());
  }
  return selector;
}

}  // namespace

SettingOptions::SettingOptions(const World& world, const Step& framework, const Diagnosis& diagnosis,
                               std::vector<Edit>& edits)
    : world_(world),
      diagnosis_(diagnosis),
      edits_(edits),
      settings_(framework),
      is_stuck_(diagnosis.broken != nullptr ||
                FrameworkThatMade(*world.program->scenario, diagnosis.step) == &framework) {}

SettingOptions SettingOptions::Within(const std::string& name) const {
  SettingOptions inner = *this;
  inner.prefix_ += name + ".";
  return inner;
}

int SettingOptions::Count(const std::string& name, int fallback) const {
  return static_cast<int>(NumberIn(Find(name)).value_or(fallback));
}

std::vector<int> SettingOptions::NodeWidths() const {
  const Topology& topology = world_.program->topology;
  std::set<int, std::greater<>> widths;
  for (const NodeType& type : topology.types) {
    for (const Need& has : type.totals()) {
      if (topology.resources.is_device(has.resource) && has.amount >= kUnit)
        widths.insert(static_cast<int>(has.amount / kUnit));
    }
  }
  return {widths.begin(), widths.end()};
}

void SettingOptions::Offer(Price price, int sizes, std::function<Assignments(int size)> changes,
                           const std::string& because) const {
  if (sizes <= 0) return;
  const Assignments smallest = changes(0);
  if (smallest.empty() ||
      !std::ranges::all_of(smallest, [&](const Assignment& one) { return Knows(one.name); }))
    return;
  std::string topic =
      absl::StrCat(settings_.name(), " ", prefix_, smallest.front().name, " ", static_cast<int>(price));
  const auto apply = [settings = settings_, prefix = prefix_, changes = std::move(changes), because](
                         Draft& draft, int size) {
    Assignments assignments = changes(size);
    for (Assignment& one : assignments) one.name.insert(0, prefix);
    settings.Change(assignments, draft);
    draft.Say(because);
  };
  edits_.push_back({"setting", sizes, apply, price, std::move(topic)});
}

void SettingOptions::Offer(Price price, Assignments changes, const std::string& because) const {
  Offer(price, 1, [changes = std::move(changes)](int) { return changes; }, because);
}

void SettingOptions::Drop(const std::string& name, Price price) const {
  if (Given(name) != nullptr) Offer(price, {{name, {}}});
}

void SettingOptions::ChangeModel(const std::string& name) const {
  const Value* given = Given(name);
  if (given == nullptr) return;
  // Most frameworks put `accelerator_type:` before what they are given.
  const size_t prefix = diagnosis_.resource.size() - std::min(diagnosis_.resource.size(), given->text.size());
  for (const std::string& meant : diagnosis_.similar) {
    if (diagnosis_.resource.ends_with(given->text) && meant.size() > prefix)
      Offer(Price::kNothing, {{name, ValueOfText(meant.substr(prefix))}});
  }
  Drop(name);
}

void SettingOptions::Switch(const std::string& name, bool on, Price price) const {
  if (IsOn(name) != on) Offer(price, {{name, ValueOfFlag(on)}});
}

void SettingOptions::Choose(const std::string& name, const std::vector<std::string>& words,
                            const std::string& fallback) const {
  const std::string now = Find(name) != nullptr ? Find(name)->text : fallback;
  const bool is_misspelt =
      !now.empty() && std::ranges::count(words, now) == 0 && !Similar(now, words).empty();
  for (const std::string& word : is_misspelt ? Similar(now, words) : words) {
    if (word != now) Offer(Price::kNothing, {{name, ValueOfText(word)}});
  }
}

void SettingOptions::LowerCount(const std::string& name, Price price, int least) const {
  const int count = Count(name, least);
  Offer(price, count - least, [=](int size) { return Assignments{{name, ValueOfNumber(count - 1 - size)}}; });
}

void SettingOptions::Divide(const std::string& name) const {
  for (const int divisor : ProperDivisors(Count(name)))
    Offer(Price::kSmallerJob, {{name, ValueOfNumber(divisor)}});
}

void SettingOptions::Trade(const std::string& divided, const std::string& multiplied) const {
  const int product = Count(divided) * Count(multiplied);
  for (const int divisor : ProperDivisors(Count(divided))) {
    const int other = product / divisor;
    Offer(Price::kNothing, {{divided, ValueOfNumber(divisor)}, {multiplied, ValueOfNumber(other)}});
  }
}

void SettingOptions::LowerAmount(const std::string& name, const std::string& resource,
                                 double fallback) const {
  const double quantity = NumberIn(Find(name)).value_or(fallback);
  const std::vector<double> amounts = LesserAmounts(resource, quantity);
  Offer(PriceOfLess(resource), static_cast<int>(amounts.size()),
        [=](int size) { return Assignments{{name, ValueOfNumber(amounts[size])}}; });
  // What no node has can only be done without.
  if (resource != diagnosis_.resource || diagnosis_.code != Code::kNeverFits || resource == "CPU") return;
  const std::string map = name.substr(0, name.size() - std::min(name.size(), resource.size()));
  for (const std::string& meant :
       name.ends_with("." + resource) ? diagnosis_.similar : std::vector<std::string>())
    Offer(Price::kNothing, {{map + meant, ValueOfNumber(quantity)}, {name, {}}});
  Drop(name, Price::kSmallerJob);
}

void SettingOptions::LowerAmounts(const std::string& name) const {
  const Value* map = Given(name);
  for (size_t entry = 0; map != nullptr && entry < map->keys.size(); ++entry) {
    const std::string& key = map->keys[entry].text;
    const std::string path = absl::StrCat(name, ".", key);
    // Tune also takes `cpu` and `gpu`.
    const bool is_tunes = settings_.op() == "tune" && (key == "cpu" || key == "gpu");
    map->items[entry].is_scalar() ? LowerAmount(path, is_tunes ? absl::AsciiStrToUpper(key) : key)
                                  : LowerAmounts(path);
  }
}

void SettingOptions::LowerBundles(const std::string& name) const {
  const Value* bundles = Given(name);
  if (bundles == nullptr || bundles->kind != Value::Kind::kList) return;
  Quantities largest;
  int count = 0;
  for (const Value& bundle : bundles->items) {
    const Value& resources = ResourcesOfBundle(bundle);
    for (size_t entry = 0; entry < resources.keys.size(); ++entry) {
      double& most = largest[resources.keys[entry].text];
      most = std::max(most, NumberIn(&resources.items[entry]).value_or(0));
    }
    count += CountOfBundle(bundle);
  }
  if (QuantityIn(largest, "GPU") > 1) Offer(Price::kNothing, {{name, WithOneGpuEach(*bundles)}});
  for (const auto& [key, quantity] : largest) {
    const std::vector<double> caps = LesserAmounts(key, quantity);
    Offer(PriceOfLess(key), static_cast<int>(caps.size()), [name, bundles, resource = key, caps](int size) {
      return Assignments{{name, Capped(*bundles, resource, caps[size])}};
    });
  }
  Offer(Price::kSmallerJob, count - 1,
        [=](int size) { return Assignments{{name, WithoutLast(*bundles, size + 1)}}; });
}

void SettingOptions::Select(const std::string& name, bool is_list) const {
  constexpr size_t kMostValues = 4;
  if (const Value* given = Given(name)) {
    Offer(Price::kNothing, {{name, WithLabelsThatExist(world_, *given)}});
    return Drop(name);
  }
  std::vector<Labels> selectors;
  if (!is_stuck_) selectors = SelectorsAwayFrom(world_, diagnosis_, {});
  if (diagnosis_.broken != nullptr && IsAboutLabels(diagnosis_.broken->assertion->spec->kind)) {
    const std::string& label = diagnosis_.broken->assertion->spec->word;
    for (const std::string& value : ValuesOfLabel(world_, label, {})) {
      if (selectors.size() < kMostValues) selectors.push_back({{label, value}});
    }
  }
  for (const Labels& selector : selectors) {
    Value map;
    Put(map, selector.begin()->first, ValueOfText(selector.begin()->second));
    Offer(Price::kNothing, {{name, is_list ? Value{.kind = Value::Kind::kList, .items = {map}} : map}});
  }
}

}  // namespace pgsim::sim
