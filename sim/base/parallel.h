#pragma once

#include <cstddef>
#include <functional>

namespace pgsim::sim {

// Runs `work(i)` for each i below `count` on `threads` threads (0: one for each core), and calls `deliver(i)`
// in ascending order on the calling thread. Stops once `deliver` returns false.
void ForEachInOrder(size_t count, int threads, const std::function<void(size_t)>& work,
                    const std::function<bool(size_t)>& deliver);

}  // namespace pgsim::sim
