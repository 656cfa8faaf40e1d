#include "tools/cli/printer.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string_view>
#include <system_error>
#include <utility>

#include "tools/cli/output.h"

namespace pgsim::cli {
namespace {

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): read before any thread starts.
  return value == nullptr ? "" : value;
}

bool IsTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

}  // namespace

Printer::Printer(std::string command, std::string format, Destinations destinations, Options& options)
    : command_(std::move(command)),
      format_(std::move(format)),
      destinations_(std::move(destinations)),
      options_(options),
      shows_progress_(IsTerminal(STDERR_FILENO)) {
  options.json = format_ == "json";
  options.text = !options.json;
  options.page = !destinations_.page.empty();
  options.host_files = !destinations_.host_directory.empty();
  options.colour = format_ == "text" && IsTerminal(STDOUT_FILENO) && Environment("NO_COLOR").empty();
}

void Printer::Write(const std::string& text) { is_written_ = is_written_ && WriteToStandardOutput(text); }

void Printer::WriteHostFiles(const Result& result, Progress progress) {
  if (progress.total > 1) {
    std::cerr << "error: --write-hosts takes one scenario, not " << progress.total
              << "; pick it with --only\n";
    is_written_ = false;
    return;
  }
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(destinations_.host_directory, reported_by_the_write);
  for (OutputFile file : result.files) {
    file.name = (std::filesystem::path(destinations_.host_directory) / file.name).string();
    is_written_ = is_written_ && WriteAtomically(file);
  }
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
  if (options_.host_files && result.error.empty()) WriteHostFiles(result, progress);
  if (format_ == "junit" || options_.page) {
    results_.push_back(result);
  } else {
    results_.push_back(
        {.status = result.status, .verdict = result.verdict, .assumptions = result.assumptions});
  }
  if (format_ != "junit") Write(options_.json ? result.json : result.text);
  if (progress.done < progress.total) {
    ShowProgress(command_ + ": " + std::to_string(progress.done) + " of " + std::to_string(progress.total) +
                 " done");
  }
  return is_written_;
}

int Printer::Finish() {
  if (format_ == "junit") Write(JunitReport("pgsim " + command_, results_));
  if (format_ == "text" && results_.size() > 1 && command_ != "expand" && command_ != "import")
    Write(Summary(results_, options_));
  if (options_.page) is_written_ = is_written_ && WriteAtomically({destinations_.page, HtmlReport(results_)});
  return static_cast<int>(is_written_ ? status_ : Status::kBadInput);
}

}  // namespace pgsim::cli
