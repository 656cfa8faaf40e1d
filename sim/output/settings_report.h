// The settings that were read from a job file, as a part of every report on it.
#pragma once

#include <string>
#include <vector>

namespace pgsim::sim {

struct UsedSettings {
  std::string job;
  std::string file;
  std::vector<std::string> settings;  // `NAME=VALUE`.
};

// `variables` are those of the environment that changed a setting, as a shell would set them.
std::string SettingsText(const std::vector<UsedSettings>& jobs, const std::string& variables);
// Adds the field `settings` to a report that is one JSON object.
void AddSettingsJson(const std::vector<UsedSettings>& jobs, std::string& report);

}  // namespace pgsim::sim
