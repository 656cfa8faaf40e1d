#include "sim/output/versions_json.h"

#include "sim/explain/assumptions.h"

namespace pgsim::sim {

void WriteFrameworkVersions(const Scenario& scenario, JsonWriter& json) {
  json.Maps("frameworks", StepsWithVersions(scenario), [&](const FrameworkStep* step) {
    json.Field("step", step->name).Field("framework", step->version->framework);
    json.Field("version", step->version->number);
  });
}

}  // namespace pgsim::sim
