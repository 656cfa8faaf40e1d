// The releases of Ray that are modelled, and all that differs between them. docs/releases.md has the
// evidence.
#pragma once

#include <optional>
#include <string>

namespace pgsim::sim {

struct Release {
  const char* name;
  int minor;  // Each accelerator manager says in which releases it is.
  // The GCS adds a refused or removed bundle back to its view at once, and not only with the node's next
  // report.
  bool credits_own_view;
  // `pg.ready()` is a task in any one bundle, and not a question to the GCS about the whole group.
  bool ready_is_a_task;
  // Work without devices gets an empty list of them, unless RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO says
  // otherwise.
  bool overrides_on_zero;
  // It has `topology_strategy`, and a group that selects GB200 or GB300 must do so for every bundle.
  bool knows_racks;
};

inline constexpr Release kReleases[] = {
    {"2.54", 54, true, true, true, false},
    {"2.61", 61, false, false, false, true},
};
inline constexpr const Release* kNewestRelease = &kReleases[std::size(kReleases) - 1];

// `2.54` from `2.54.1` or `2.54.1-py311-gpu`; empty if the text does not begin with a version.
std::optional<std::string> ReleaseNameIn(const std::string& text);
// For a name that the above gave.
const Release* NearestRelease(const std::string& name);

}  // namespace pgsim::sim
