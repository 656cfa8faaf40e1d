#include "sim/base/quantity.h"

#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/base/words.h"

namespace pgsim::sim {

absl::StatusOr<double> ParseQuantity(const std::string& text) {
  const auto fault = [&](const std::string& cause) {
    return absl::InvalidArgumentError(absl::StrCat(Quoted(text), " is not an amount: ", cause));
  };
  if (absl::StrContains(text, "${")) return fault("it holds a variable that nothing has replaced");
  if (absl::StrContains(text, ',')) return fault("a comma is ambiguous; write 1.5 or 1500");
  const absl::string_view written = absl::StripAsciiWhitespace(text);
  double number = 0;
  const auto [end, error] = absl::from_chars(written.begin(), written.end(), number);
  if (error != std::errc() || !std::isfinite(number))
    return fault("write a finite number, such as 4 or \"16GiB\"");
  const std::string unit(absl::StripAsciiWhitespace(written.substr(end - written.begin())));
  if (unit.empty() || unit == "B") return number;
  if (unit == "m") return number / 1000;

  std::vector<std::string> units;
  double decimal = 1;
  double binary = 1;
  for (const std::string prefix : {"K", "M", "G", "T", "P", "E"}) {
    decimal *= 1000;
    binary *= 1024;
    if (unit == prefix || unit == prefix + "B" || (prefix == "K" && (unit == "k" || unit == "kB"))) {
      return number * decimal;
    }
    if (unit == prefix + "i" || unit == prefix + "iB") return number * binary;
    units.insert(units.end(), {prefix + "iB", prefix + "i", prefix + "B", prefix});
  }
  return fault(absl::StrCat("unknown unit ", Quoted(unit), DidYouMean(unit, units)));
}

}  // namespace pgsim::sim
