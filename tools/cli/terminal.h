#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace pgsim::cli {

// Whether results on standard output should have colour.
bool WantsColour();

// Replaces the last such line on standard error, if that is a terminal. Empty text clears it.
void ShowProgress(const std::string& text);

// Keeps such a line up to date with the seconds that have passed, from the first second on.
class Ticker {
 public:
  Ticker() = default;
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker() { Say(""); }

  // Clears the line, and shows this text at the next tick. While the text is empty, others may write.
  void Say(std::string text);

 private:
  void Tick(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::string text_;
  bool is_shown_ = false;
  std::jthread thread_;
};

}  // namespace pgsim::cli
