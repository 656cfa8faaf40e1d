#include "sim/base/words.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/limits.h"

namespace pgsim::sim {

size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(row);
  }
  return previous[b.size()];
}

std::vector<std::string> Similar(const std::string& word, const std::vector<std::string>& names) {
  constexpr size_t kLongestCompared = 200;
  // Beyond this, a long name differs by a whole word, and means something else.
  constexpr size_t kMostTypos = 4;
  if (word.size() > kLongestCompared) return {};
  const std::string wanted = absl::AsciiStrToLower(word);
  const size_t tolerated = std::clamp<size_t>(word.size() / 3, 1, kMostTypos);
  std::vector<std::pair<size_t, std::string>> near;
  for (const std::string& name : names) {
    if (name == word || name.size() > kLongestCompared) continue;
    const std::string lower = absl::AsciiStrToLower(name);
    const size_t distance = EditDistance(wanted, lower);
    const bool part = std::min(wanted.size(), lower.size()) >= 3 &&
                      (absl::StrContains(lower, wanted) || absl::StrContains(wanted, lower));
    if ((distance <= tolerated && distance < word.size()) || part) near.emplace_back(distance, name);
  }
  std::stable_sort(near.begin(), near.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<std::string> result;
  result.reserve(near.size());
  for (auto& [distance, name] : near) result.push_back(std::move(name));
  return result;
}

std::string DidYouMean(const std::string& word, const std::vector<std::string>& names) {
  const std::vector<std::string> near = Similar(word, names);
  return near.empty() ? "" : absl::StrCat("; did you mean ", Quoted(near.front()), "?");
}

std::string ListOf(const std::vector<std::string>& items, size_t most, const char* last) {
  const size_t shown = items.size() > most ? most - 1 : items.size();
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    if (i > 0) text += i + 1 == items.size() ? absl::StrCat(" ", last, " ") : ", ";
    text += items[i];
  }
  if (shown < items.size()) absl::StrAppend(&text, " ", last, " ", items.size() - shown, " more");
  return text;
}

std::string CountOf(int64_t count, const std::string& noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Quoted(const std::string& text) {
  return absl::StrCat("\"", Shortened(text, kMaxNameBytes), "\"");
}

std::string RangesOf(const std::vector<int>& numbers, size_t most) {
  std::string text;
  for (size_t begin = 0, end = 0, runs = 0; begin < numbers.size(); begin = end) {
    if (runs++ == most) return text + ",...";
    for (++end; end < numbers.size() && numbers[end] == numbers[end - 1] + 1;) ++end;
    absl::StrAppend(&text, begin == 0 ? "" : ",", numbers[begin]);
    if (end - begin > 1) absl::StrAppend(&text, end - begin == 2 ? "," : "-", numbers[end - 1]);
  }
  return text;
}

std::string Decimal(double value) {
  std::array<char, 64> buffer{};
  const bool plain = value == 0 || (std::abs(value) >= 1e-9 && std::abs(value) < 1e18);
  const auto end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                 plain ? std::chars_format::fixed : std::chars_format::scientific);
  return {buffer.data(), end.ptr};
}

}  // namespace pgsim::sim
