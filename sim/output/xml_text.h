#pragma once

#include <string>

namespace pgsim::sim {

// For an element's content or an attribute in double quotes. Control characters become escapes.
std::string XmlEscaped(const std::string& text);

}  // namespace pgsim::sim
