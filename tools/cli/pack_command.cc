#include <charconv>
#include <iostream>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "pgsim/pack.h"
#include "tools/cli/commands.h"
#include "tools/cli/common_options.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace pgsim::cli {
namespace {

constexpr const char* kPackFooter = R"(Examples:
  pgsim pack --nodes nodes.csv --tasks tasks.csv --plot packing.svg
  pgsim pack --nodes nodes.csv --tasks traces/ --policy fgd,lookahead --format csv --shard 1/4

Nodes have the columns cpu_milli, memory_mib, gpu and perhaps model. Tasks have cpu_milli, memory_mib,
num_gpu, gpu_milli and perhaps gpu_spec.)";

struct PackArguments {
  PackOptions options;
  std::string format = "text";
  std::string plot_path;
};

void ReadShard(const std::string& text, PackOptions& options) {
  const size_t slash = text.find('/');
  const auto read = [](std::string_view digits, int64_t& number) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  if (slash == text.npos || !read(text.substr(0, slash), options.shard) ||
      !read(text.substr(slash + 1), options.shards))
    throw CLI::ValidationError("--shard", "write I/N, such as 1/4");
}

Status RunPack(const PackArguments& arguments) {
  Status status = Status::kPassed;
  std::set<std::string> notes;
  std::vector<PackResult> plotted;
  bool is_written = true;
  Pack(arguments.options, [&](const PackResult& result, Progress progress) {
    ShowProgress("");
    status = Worst(status, result.status);
    for (const std::string& note : result.notes) {
      if (notes.insert(note).second) std::cerr << "note: " << note << "\n";
    }
    if (!result.error.empty()) std::cerr << "error: " << result.error << "\n";
    if (!arguments.plot_path.empty()) plotted.push_back(result);
    const std::string& format = arguments.format;
    is_written = WriteToStandardOutput(format == "json"  ? result.json
                                       : format == "csv" ? result.csv
                                                         : result.text);
    if (is_written && progress.done < progress.total)
      ShowProgress("pack: " + std::to_string(progress.done) + " of " + std::to_string(progress.total) +
                   " done");
    return is_written;
  });
  if (is_written && status == Status::kPassed && !arguments.plot_path.empty())
    is_written = WriteAtomically({arguments.plot_path, PackPlot(plotted)});
  return is_written ? status : Status::kBadInput;
}

}  // namespace

void AddPackCommand(CLI::App& app, int& exit_code) {
  const auto arguments = std::make_shared<PackArguments>();
  PackOptions& options = arguments->options;
  CLI::App* pack =
      app.add_subcommand("pack", "Fill a cluster from a trace: how many GPUs does each policy put to use?");
  pack->footer(kPackFooter);
  pack->add_option("--nodes", options.nodes.name, "The table of nodes")->type_name("CSV")->required();
  AddSourcesOption(pack, "--tasks", options.tasks,
                   "Tables of tasks, folders of them, or - for standard input")
      ->type_name("CSV")
      ->required();
  std::string names;
  for (const std::string& name : Policies()) names += (names.empty() ? "" : ",") + name;
  pack->add_option("--policy", options.policies, "Some of " + names + "; all by default")
      ->type_name("A,B")
      ->delimiter(',');
  pack->add_option("--seeds", options.seeds, "Runs of each policy on each trace; 10 by default");
  AddSeedOption(pack, options.seed, "The first seed");
  pack->add_flag("--per-seed", options.per_seed, "Print each run instead of the means");
  pack->add_option_function<std::string>(
          "--shard", [&options](const std::string& text) { ReadShard(text, options); },
          "Make only part I of N of the rows; the parts concatenate")
      ->type_name("I/N");
  pack->add_option("--format", arguments->format, "How to print results")
      ->check(CLI::IsMember({"text", "json", "csv"}));
  pack->add_option("--plot", arguments->plot_path, "Draw allocation against load")
      ->type_name("FILE.svg")
      ->check(RefuseEmpty);
  AddThreadsOption(pack, options.threads);
  pack->callback([arguments, &exit_code] { exit_code = static_cast<int>(RunPack(*arguments)); });
}

}  // namespace pgsim::cli
