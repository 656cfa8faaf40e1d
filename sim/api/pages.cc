#include "pgsim/pgsim.h"

namespace pgsim {

std::string HtmlReport(const std::vector<Result>& /*results*/) { return {}; }

}  // namespace pgsim
