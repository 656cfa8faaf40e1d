#pragma once

#include <cstddef>
#include <functional>

namespace pgsim::sim {

// 0 stands for one for each core.
size_t ThreadCount(int asked);

// Runs `work(i)` for each i below `count` on `threads` threads, and calls `deliver(i)`
// in ascending order on the calling thread. Stops once `deliver` returns false.
void ForEachInOrder(size_t count, int threads, const std::function<void(size_t)>& work,
                    const std::function<bool(size_t)>& deliver);

}  // namespace pgsim::sim
