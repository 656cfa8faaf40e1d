#include "sim/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace pgsim::sim {

size_t ThreadCount(int asked) {
  return asked > 0 ? static_cast<size_t>(asked) : std::thread::hardware_concurrency();
}

void ForEachInOrder(size_t count, int threads, const std::function<void(size_t)>& work,
                    const std::function<bool(size_t)>& deliver) {
  const size_t wanted = ThreadCount(threads);
  const size_t helpers = std::min(count, wanted) > 1 ? std::min(count, wanted) : 0;
  std::vector<std::packaged_task<void()>> tasks;
  std::vector<std::future<void>> done;
  for (size_t i = 0; i < count; ++i) done.push_back(tasks.emplace_back([&work, i] { work(i); }).get_future());

  std::atomic<size_t> next = 0;
  std::vector<std::jthread> pool;
  pool.reserve(helpers);
  for (size_t helper = 0; helper < helpers; ++helper) {
    pool.emplace_back([&](const std::stop_token& stop) {
      for (size_t i = next++; i < count && !stop.stop_requested(); i = next++) tasks[i]();
    });
  }
  for (size_t i = 0; i < count; ++i) {
    if (helpers == 0) tasks[i]();
    done[i].get();
    if (!deliver(i)) break;
  }
  for (std::jthread& thread : pool) thread.request_stop();
}

}  // namespace pgsim::sim
