// Small pieces of English for messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/characters.h"

namespace pgsim::sim {

// Insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
size_t EditDistance(const std::string& a, const std::string& b);

// The names that `word` may be a misspelling of, nearest first.
std::vector<std::string> Similar(const std::string& word, const std::vector<std::string>& names);

// `; did you mean "x"?`, or nothing if no name is near.
std::string DidYouMean(const std::string& word, const std::vector<std::string>& names);

// `a, b and c`; beyond `most` items, `a, b and 7 more`.
std::string ListOf(const std::vector<std::string>& items, size_t most = 6, const char* last = "and");

// `1 node`, `2 nodes`.
std::string CountOf(int64_t count, const std::string& noun);

// Text longer than any name is shortened.
std::string Quoted(const std::string& text);

// `0-3,7`, from ascending numbers; beyond `most` runs, `0-3,7,...`.
std::string RangesOf(const std::vector<int>& numbers, size_t most = 8);

// The shortest decimal that reads back as `value`.
std::string Decimal(double value);

}  // namespace pgsim::sim
