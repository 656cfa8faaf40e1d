#include "sim/input/clusters/ray_release.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/words.h"
#include "sim/ray/cluster/release.h"

namespace pgsim::sim {

void ReadRelease(const MaybeInput& ray_version, const std::string& head_image, Import& import) {
  std::optional<std::string>& ray = import.cluster.ray;
  for (const std::string name : {"/ray:", "/ray-ml:", "/ray-llm:"}) {
    const size_t at = head_image.find(name);
    // Other people's builds have tags of their own.
    if (at != std::string::npos && head_image.substr(at + name.size()).starts_with("2."))
      ray = ReleaseNameIn(head_image.substr(at + name.size()));
  }
  const std::string stated = TextOf(ray_version);
  if (!ray) ray = ReleaseNameIn(stated);
  if (ray_version && (!ray || ray != ReleaseNameIn(stated)))
    import.Note(ray_version->location(),
                absl::StrCat("rayVersion is ", Quoted(stated),
                             ray ? ", but the head's image has Ray " + *ray + "; took the latter"
                                 : ", which names no release; give --ray"));
}

}  // namespace pgsim::sim
