#include "sim/output/settings_report.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/output/json_writer.h"

namespace pgsim::sim {

std::string SettingsText(const std::vector<UsedSettings>& jobs, const std::string& variables) {
  std::string text;
  for (const UsedSettings& used : jobs) {
    absl::StrAppend(&text, "  settings used for ", used.job, ": ",
                    used.settings.empty() ? "only its defaults" : absl::StrJoin(used.settings, " "), "\n");
  }
  return variables.empty()
             ? text
             : absl::StrCat(text, "  from your environment: ", absl::StripTrailingAsciiWhitespace(variables),
                            "\n");
}

void AddSettingsJson(const std::vector<UsedSettings>& jobs, std::string& report) {
  if (jobs.empty()) return;
  JsonWriter json;
  json.Map([&] {
    json.Maps("settings", jobs, [&](const UsedSettings& used) {
      json.Field("job", used.job).Field("file", used.file).Field("used", used.settings);
    });
  });
  report.replace(report.rfind('}'), std::string::npos, "," + std::move(json).Finish().substr(1));
}

}  // namespace pgsim::sim
