#include "sim/output/page/breaches.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/check/judge/facts.h"

namespace pgsim::sim {
namespace {

// Each search for a breach reads all the subjects.
constexpr size_t kBreachEffort = 500'000;

Selection Singly(const std::vector<Subject>& subjects) {
  Selection selection;
  for (const Subject& subject : subjects) selection.push_back({subject, 1});
  return selection;
}

std::optional<Breach> SplitOf(const World& world, const Assertion& assertion, const Block& block) {
  AssertionSpec strict{
      .kind = assertion.spec->kind, .word = assertion.spec->word, .number = assertion.spec->number};
  return FindBreach(world, {&strict, Singly(block.members)});
}

// `llm.rank[4-7]`, if they are numbered so.
std::string BlockName(const Program& program, const std::vector<Subject>& members) {
  const std::string first = program.NameOf(members.front());
  const std::string last = program.NameOf(members.back());
  const size_t stem = first.rfind('[') + 1;
  const bool is_range = stem > 0 && first.ends_with(']') && last.starts_with(first.substr(0, stem)) &&
                        members.back().index - members.front().index + 1 == std::ssize(members);
  return is_range ? absl::StrCat(first.substr(0, first.size() - 1), "-", last.substr(stem))
                  : absl::StrCat(first, " to ", last);
}

}  // namespace

std::vector<Block> BlocksOf(const World& world, const Assertion& assertion) {
  const AssertionSpec& spec = *assertion.spec;
  if ((spec.kind != AssertionKind::kSameNodeBlocks && spec.kind != AssertionKind::kSameLabelBlocks) ||
      spec.number < 2)
    return {};
  std::vector<Block> blocks;
  for (const Subject& subject : Flatten(assertion.subjects)) {
    if (NodeOf(world, subject) == kNone) return {};
    if (blocks.empty() || std::ssize(blocks.back().members) == spec.number) blocks.emplace_back();
    blocks.back().members.push_back(subject);
  }
  for (Block& block : blocks) {
    block.name = BlockName(*world.program, block.members);
    block.is_split = SplitOf(world, assertion, block).has_value();
  }
  return blocks;
}

std::vector<Breach> EveryBreach(const World& world, const Assertion& assertion) {
  std::vector<Breach> breaches;
  std::optional<Breach> breach = FindBreach(world, assertion, true);
  if (!breach) return breaches;
  for (const Block& block : BlocksOf(world, assertion)) {
    if (std::optional<Breach> split = SplitOf(world, assertion, block)) breaches.push_back(*std::move(split));
  }
  if (!breaches.empty()) return breaches;
  const AssertionKind kind = assertion.spec->kind;
  // The breach of the first has every witness, and the others are judged by position.
  if (kind == AssertionKind::kMaxNodes || kind == AssertionKind::kSameNodeBlocks ||
      kind == AssertionKind::kSameLabelBlocks)
    return {*std::move(breach)};
  std::vector<Subject> left = Flatten(assertion.subjects);
  Assertion rest = assertion;
  for (size_t effort = 0; breach && effort < kBreachEffort; effort += left.size()) {
    const Subject culprit = breaches.emplace_back(*std::move(breach)).witnesses.back();
    const auto place = std::ranges::find_if(left, [&](const Subject& subject) {
      return subject.kind == culprit.kind && subject.owner == culprit.owner && subject.index == culprit.index;
    });
    if (place == left.end()) break;
    if (kind == AssertionKind::kNodes) rest.nodes.erase(rest.nodes.begin() + (place - left.begin()));
    left.erase(place);
    rest.subjects = Singly(left);
    breach = FindBreach(world, rest, true);
  }
  return breaches;
}

}  // namespace pgsim::sim
