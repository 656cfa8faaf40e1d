#pragma once

#include <string>

namespace pgsim::sim {

// For an element's content or an attribute in double quotes. What XML cannot hold becomes `?`.
std::string XmlEscaped(const std::string& text);

}  // namespace pgsim::sim
