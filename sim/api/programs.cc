#include "sim/api/programs.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "sim/api/cases.h"
#include "sim/base/words.h"
#include "sim/output/json_writer.h"

namespace pgsim::sim {
namespace {

absl::Status RefuseOptions(Question question, const std::vector<Source>& sources, const Options& options) {
  if (question != Question::kRun && question != Question::kCheck && question != Question::kExpand)
    return absl::InvalidArgumentError(
        "only run, check and expand take a Python program; expand prints a scenario for the others");
  if (sources.size() != (options.module.empty() ? 1 : 0) || (!sources.empty() && sources[0].text))
    return absl::InvalidArgumentError("give one Python program, and put its own arguments after --");
  for (const auto& [flag, is_set] : {std::pair{"--job", !options.job.empty() || !options.jobs.empty()},
                                     {"--only", !options.only.empty()},
                                     {"--policy", !options.policy.empty()},
                                     {"--outcomes", options.outcomes},
                                     {"--write-hosts", options.host_files}}) {
    if (is_set)
      return absl::InvalidArgumentError(
          absl::StrCat(flag, " is for scenarios; expand prints the one that a program amounts to"));
  }
  return ValidateOptions(options);
}

std::string RequestOf(Question question, const std::string& file, const Options& options) {
  const auto write_source = [](JsonWriter& json) {
    return [&json](const Source& source) { json.Field("name", source.name).Field("text", source.text); };
  };
  JsonWriter json;
  json.Map([&] {
    json.Field("question", question == Question::kRun     ? "run"
                           : question == Question::kCheck ? "check"
                                                          : "expand");
    json.Field("replay_prefix", ReplayPrefix(file, options)).Field("module", options.module);
    json.Field("json", options.json).Field("colour", options.colour).Field("full", options.full);
    json.Field("fixes", options.fixes).Field("page", options.page).Field("trace", options.trace);
    json.Maps("cluster", options.cluster, write_source(json))
        .Maps("instance_types", options.instance_types, write_source(json));
    json.Field("nodes", options.nodes)
        .Field("overrides", options.overrides)
        .Field("cluster_name", options.cluster_name);
    json.Field("bugs", options.bugs).Field("ray", options.ray);
    json.Field("kill_each_node", options.kill_each_node).Field("copies", options.copies);
    json.Field("seed", options.seed).Field("replay", options.replay);
    json.Field("budget", options.budget).Field("timeout", options.timeout).Field("horizon", options.horizon);
    json.Field("stubs", options.stubs).Field("isolated", options.isolated);
    json.Field("allowed", options.allowed).Field("scratch", options.scratch);
  });
  return std::move(json).Finish();
}

// The child gets the second end under the number of the first. Before glibc 2.29, a descriptor that keeps its
// number is closed on exec all the same.
absl::StatusOr<pid_t> Spawn(std::vector<std::string> words, const std::array<int, 2>& ends) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], ends[0]);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  return absl::InvalidArgumentError(
      absl::StrCat("cannot start ", Quoted(words[0]), ": ", std::generic_category().message(error),
                   "; programs need pgsim's Python package, from `pip install \".[ray]\"` in a clone"));
}

// Sends the request, and returns all that comes back.
std::string Exchange(int channel, std::string_view request) {
  while (!request.empty()) {
    const ssize_t sent = send(channel, request.data(), request.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    request.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  shutdown(channel, SHUT_WR);
  std::string reply;
  std::array<char, 1 << 16> buffer{};
  for (ssize_t got = 0;
       (got = read(channel, buffer.data(), buffer.size())) != 0 && (got > 0 || errno == EINTR);)
    reply.append(buffer.data(), std::max<ssize_t>(got, 0));
  return reply;
}

absl::StatusOr<std::vector<Result>> AskPython(Question question, const std::vector<Source>& sources,
                                              const Options& options) {
  PGSIM_RETURN_IF_ERROR(RefuseOptions(question, sources, options));
  const std::string file = sources.empty() ? "" : sources[0].name;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return absl::InternalError(std::generic_category().message(errno));
  std::vector<std::string> words =
      options.launcher.empty() ? std::vector<std::string>{"pgsim-python"} : options.launcher;
  words.insert(words.end(), {std::to_string(ends[0]), file});
  words.insert(words.end(), options.arguments.begin(), options.arguments.end());
  const absl::StatusOr<pid_t> child = Spawn(std::move(words), ends);
  close(ends[1]);
  const std::string reply = child.ok() ? Exchange(ends[0], RequestOf(question, file, options)) : "";
  close(ends[0]);
  PGSIM_RETURN_IF_ERROR(child.status());
  int status = 0;
  while (waitpid(*child, &status, 0) < 0 && errno == EINTR) {
  }
  const nlohmann::json answers = nlohmann::json::parse(reply, nullptr, false);
  if (!answers.is_array() || answers.empty())
    return absl::InternalError("pgsim itself failed: its Python process ended without a result");
  std::vector<Result> results;
  for (const nlohmann::json& answer : answers) {
    const auto text = [&](const char* key) { return answer.value(key, ""); };
    const auto texts = [&](const char* key) { return answer.value(key, std::vector<std::string>()); };
    results.push_back({file.empty() ? options.module : file, text("name"), answer.at("status").get<Status>(),
                       text("verdict"), text("text"), text("json"), text("error"), texts("assumptions"),
                       texts("notes"), text("page")});
    results.back().seconds = answer.value("seconds", 0.0);
  }
  return results;
}

}  // namespace

bool NamesAProgram(const std::vector<Source>& sources, const Options& options) {
  return !options.module.empty() ||
         std::ranges::any_of(sources, [](const Source& source) { return source.name.ends_with(".py"); });
}

std::vector<Result> AnswerProgram(Question question, const std::vector<Source>& sources,
                                  const Options& options) {
  absl::StatusOr<std::vector<Result>> results = AskPython(question, sources, options);
  if (results.ok()) return *std::move(results);
  return {{.source = sources.empty() ? options.module : sources[0].name,
           .status = absl::IsInternal(results.status()) ? Status::kInternalError : Status::kBadInput,
           .error = MessageOf(results.status())}};
}

}  // namespace pgsim::sim
