#pragma once

#include <span>
#include <string_view>

namespace pgsim::sim {

// A file that `pgsim_embed` (cmake/Embed.cmake) has compiled in.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace pgsim::sim
