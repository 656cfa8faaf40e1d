#pragma once

#include <string>

namespace pgsim::cli {

// Whether results on standard output should have colour.
bool WantsColour();

// Replaces the last such line on standard error, if that is a terminal. Empty text clears it.
void ShowProgress(const std::string& text);

}  // namespace pgsim::cli
