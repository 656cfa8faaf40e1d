// Each framework's own list of settings, from settings/, and which of them bear on placement.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

enum class Bearing : uint8_t {
  kModelled,
  kUnmodelled,  // It bears on placement, and the model lacks it.
  kNone,
};

class KnownSettings {
 public:
  // Null for an op that has no list.
  static const KnownSettings* Of(const std::string& op);

  KnownSettings(Framework framework, std::string_view listing);

  const Framework& framework() const { return framework_; }
  // Whether some release has it.
  bool Has(const std::string& name) const { return spans_.contains(name); }
  std::vector<std::string> Names() const;
  // As DidYouMean gives it.
  std::string HintFor(const std::string& name) const;
  // The setting that a flag such as `-tp` stands for; empty if none.
  std::string ForShortFlag(const std::string& flag) const;
  // The model's row for it, or null.
  const Field* FieldOf(const std::string& name) const;
  // Whether it is a section with settings that the model takes.
  bool HoldsModelled(const std::string& name) const;
  // The length of the longest start of the name that has a row; 0 if none has.
  size_t ModelledPartOf(const std::string& name) const;
  Bearing BearingOf(const std::string& name) const;
  // If the newest release lacks one of these settings: the newest that has them all, and that setting.
  std::optional<std::pair<std::string, std::string>> OlderReleaseFor(
      const std::vector<std::string>& names) const;
  // Two of these settings, of which the first was dropped before the second came, if one bears on placement.
  std::optional<std::pair<std::string, std::string>> ClashAmong(const std::vector<std::string>& names) const;
  // Whether this release has it. A release that is not listed counts as the newest.
  bool HasIn(const std::string& name, const std::string& release) const;

 private:
  struct Span {
    size_t first = 0;
    size_t last = 0;
  };

  Framework framework_;
  std::vector<std::string> releases_;
  std::map<std::string, Span> spans_;
  std::map<std::string, std::string> short_flags_;
};

}  // namespace pgsim::sim
