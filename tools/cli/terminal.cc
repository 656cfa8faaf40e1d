#include "tools/cli/terminal.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

namespace pgsim::cli {
namespace {

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return value == nullptr ? "" : value;
}

bool IsTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

}  // namespace

bool WantsColour() { return IsTerminal(STDOUT_FILENO) && Environment("NO_COLOR").empty(); }

void ShowProgress(const std::string& text) {
  if (IsTerminal(STDERR_FILENO)) std::cerr << "\r\x1b[K" << text << std::flush;
}

void Ticker::Say(std::string text) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_shown_, false)) ShowProgress("");
  text_ = std::move(text);
  if (!thread_.joinable() && !text_.empty() && IsTerminal(STDERR_FILENO))
    thread_ = std::jthread([this](const std::stop_token& stop) { Tick(stop); });
}

void Ticker::Tick(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPeriod(200);
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) {
    const auto seconds = (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
    if (seconds == 0 || text_.empty()) continue;
    ShowProgress(text_ + ", " + std::to_string(seconds) + " s");
    is_shown_ = true;
  }
}

}  // namespace pgsim::cli
