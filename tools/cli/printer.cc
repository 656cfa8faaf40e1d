#include "tools/cli/printer.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <system_error>
#include <utility>

namespace pgsim::cli {
namespace {

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): read before any thread starts.
  return value == nullptr ? "" : value;
}

bool IsTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

}  // namespace

Printer::Printer(std::string command, std::string format, Options& options)
    : command_(std::move(command)),
      format_(std::move(format)),
      options_(options),
      shows_progress_(IsTerminal(STDERR_FILENO)) {
  options.json = format_ == "json";
  options.text = !options.json;
  options.colour = format_ == "text" && IsTerminal(STDOUT_FILENO) && Environment("NO_COLOR").empty();
}

void Printer::Write(const std::string& text) {
  if (write_error_ != 0) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    write_error_ = errno;
}

void Printer::ShowProgress(const std::string& text) const {
  if (shows_progress_) std::cerr << "\r\x1b[K" << text << std::flush;
}

bool Printer::Print(const Result& result, Progress progress) {
  if (progress.done > 1) ShowProgress("");
  status_ = Worst(status_, result.status);
  for (const std::string& note : result.notes) {
    if (notes_.insert(note).second) std::cerr << "note: " << note << "\n";
  }
  if (!result.error.empty()) std::cerr << "error: " << result.error << "\n";
  if (format_ == "junit") {
    results_.push_back(result);
  } else {
    Write(options_.json ? result.json : result.text);
    results_.push_back(
        {.status = result.status, .verdict = result.verdict, .assumptions = result.assumptions});
  }
  if (progress.done < progress.total) {
    ShowProgress(command_ + ": " + std::to_string(progress.done) + " of " + std::to_string(progress.total) +
                 " done");
  }
  return write_error_ == 0;
}

int Printer::Finish() {
  if (format_ == "junit") Write(JunitReport("pgsim " + command_, results_));
  if (format_ == "text" && results_.size() > 1 && command_ != "expand" && command_ != "import")
    Write(Summary(results_, options_));
  if (write_error_ == 0) return static_cast<int>(status_);
  std::cerr << "error: cannot write the results: " << std::generic_category().message(write_error_) << "\n";
  return static_cast<int>(Status::kBadInput);
}

}  // namespace pgsim::cli
