#include "sim/ray/cluster/chooser.h"

namespace pgsim::sim {

size_t ChoosePosition(Chooser& chooser, ChoiceKind kind, int32_t subject, size_t count) {
  if (count == 1) return 0;
  const auto option = [](size_t position) { return static_cast<int32_t>(position); };
  return chooser.Choose({kind, subject, kNone, count, option});
}

size_t SeededChooser::Choose(const Choice& choice) {
  // Old views are the exception on Ray too.
  if (choice.kind == ChoiceKind::kHasHeard) return draws_.Next() % 4 == 0 ? 1 : 0;
  // Uniform picks almost never let one job run far ahead of another, so some seeds lean to the newest event.
  const bool leans = choice.kind == ChoiceKind::kNextEvent && seed_ % 4 == 3 && draws_.Next() % 4 != 0;
  return leans ? choice.count - 1 : draws_.Next() % choice.count;
}

}  // namespace pgsim::sim
