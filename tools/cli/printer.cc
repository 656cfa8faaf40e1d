#include "tools/cli/printer.h"

#include <filesystem>
#include <iostream>
#include <utility>

#include "sim/base/characters.h"
#include "tools/cli/output.h"

namespace pgsim::cli {
namespace {

// `pgsim check --html *.json` must not cost the first scenario.
bool HasNameOfInput(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension().string();
  return extension == ".json" || extension == ".jsonl" || extension == ".yaml" || extension == ".yml";
}

}  // namespace

Printer::Printer(std::string command, std::string format, Destinations destinations, Options& options)
    : command_(std::move(command)),
      format_(std::move(format)),
      destinations_(std::move(destinations)),
      options_(options) {
  options.json = format_ == "json";
  options.text = !options.json;
  options.page = !destinations_.page.empty();
  options.host_files = !destinations_.host_directory.empty();
  options.colour = format_ == "text" && WantsColour();
  if (format_ == "text")
    options.on_verdict = [this](const std::string& line, size_t position) { NoteVerdict(line, position); };
}

void Printer::ShowLife() {
  shows_life_ = true;
  UpdateTicker();
}

void Printer::UpdateTicker() {
  if (!shows_life_ || (progress_.total > 0 && progress_.done == progress_.total)) return;
  const std::string done =
      std::to_string(progress_.done) + " of " + std::to_string(progress_.total) + " done";
  ticker_.Say(command_ + ": " +
              (!written_ahead_.empty() ? "looking for fixes"
               : progress_.total > 0   ? done
                                       : "working"));
}

void Printer::NoteVerdict(const std::string& line, size_t position) {
  const std::scoped_lock lock(mutex_);
  verdicts_[position] = line;
  WriteVerdictIfNext();
}

void Printer::WriteVerdictIfNext() {
  if (auto verdict = verdicts_.extract(progress_.done)) {
    ticker_.Say("");
    Write(written_ahead_ = std::move(verdict.mapped()));
  }
  UpdateTicker();
}

void Printer::Write(const std::string& text) { is_written_ = is_written_ && WriteToStandardOutput(text); }

void Printer::WriteHostFiles(const Result& result, Progress progress) {
  if (progress.total > 1) {
    std::cerr << "error: --write-hosts takes one scenario, not " << progress.total
              << "; pick it with --only\n";
    is_written_ = false;
    return;
  }
  is_written_ = is_written_ && WriteIntoFolder(destinations_.host_directory, result.files);
}

void Printer::WritePage() {
  if (HasNameOfInput(destinations_.page)) {
    std::cerr
        << "error: --html takes the name of the page to write, such as page.html, and will not write to "
        << sim::Printable(destinations_.page) << "\n";
    is_written_ = false;
  }
  is_written_ = is_written_ && WriteAtomically({destinations_.page, HtmlReport(results_)});
}

bool Printer::Print(const Result& result, Progress progress) {
  const std::scoped_lock lock(mutex_);
  ticker_.Say("");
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
        {.status = result.status, .verdict = result.verdict, .key_assumptions = result.key_assumptions});
  }
  const size_t ahead = result.text.starts_with(written_ahead_) ? written_ahead_.size() : 0;
  if (format_ != "junit") Write(options_.json ? result.json : result.text.substr(ahead));
  written_ahead_.clear();
  progress_ = progress;
  WriteVerdictIfNext();
  return is_written_;
}

int Printer::Finish() {
  ticker_.Say("");
  if (format_ == "junit") Write(JunitReport("pgsim " + command_, results_));
  if (format_ == "text" && results_.size() > 1 && command_ != "expand" && command_ != "import")
    Write(Summary(results_, options_));
  if (options_.page) WritePage();
  return static_cast<int>(is_written_ ? status_ : Worst(status_, Status::kBadInput));
}

}  // namespace pgsim::cli
