#include <gmock/gmock.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/input/documents/text_file.h"
#include "sim/input/shell/script.h"
#include "tests/support/scenarios.h"

namespace pgsim::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

absl::StatusOr<ScriptReading> ReadShows(const std::string& script) {
  const auto is_show = [](const ScriptWords& words) { return words.front().text == "show"; };
  return ReadScript(script, {.origin = {"t.sh"}, .is_wanted = is_show, .is_goal = is_show});
}

// What each `show` gets on each path. A word in doubt ends in a question mark.
std::vector<std::string> ShownOnEachPath(const std::string& script) {
  std::vector<std::string> paths;
  for (const ScriptPath& path : Must(ReadShows(script)).paths) {
    std::string& shown = paths.emplace_back();
    for (const ScriptCommand& command : path.commands) {
      for (const ScriptWord& word : std::span(command.words).subspan(1))
        absl::StrAppend(&shown, "<", word.text, word.doubt.empty() ? "" : "?", ">");
      shown += ";";
    }
  }
  return paths;
}

std::string ShownByBash(const std::string& script) {
  const std::string file = testing::TempDir() + "pgsim_snippet.sh";
  std::ofstream(file) << "show() { for w; do printf '<%s>' \"$w\"; done; printf ';'; }; export -f show\n"
                      << script;
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): bash is the oracle.
  std::FILE* pipe = popen(("env -i bash " + file).c_str(), "r");
  std::string shown;
  for (int byte = std::fgetc(pipe); byte != EOF; byte = std::fgetc(pipe)) shown += static_cast<char>(byte);
  pclose(pipe);
  return shown;
}

TEST(Shell, GivesCommandsTheWordsThatBashGives) {
  const std::string snippets = Must(ReadFile(ProjectPath("tests/data/shell_snippets.txt")));
  for (const absl::string_view snippet : absl::StrSplit(snippets, "\n--\n")) {
    std::vector<std::string> paths = ShownOnEachPath(std::string(snippet));
    for (std::string& path : paths) std::erase(path, '?');
    EXPECT_THAT(paths, ElementsAre(ShownByBash(std::string(snippet)))) << snippet;
  }
}

TEST(Shell, LeavesOpenWhatOnlyARunCouldTell) {
  for (const auto& [script, shown] : std::vector<std::pair<std::string, std::string>>{
           {"n=$(nvidia-smi -L | wc -l); show a=$n $((n * 2)) ${n:-8} ${#n} 4",
            "<a=...?><...?><...?><...?><4>;"},
           {"show a=$N $((N + 1)) $1", "<a=?><1?><?>;"},
           {"n=0; for f in *.txt; do n=$((n + 1)); done; m=1; show $n $m", "<...?><1>;"},
           {"a=0; b=0; while read -r l; do b=$a; a=1; done < hosts; show $a $b", "<...?><...?>;"},
           {"h=($(cat hosts)); show ${#h[@]} ${h[3]}", "<...?><...?>;"},
           {"n=1; source missing.env; m=2; show $n ${k:-3} $m", "<...?><...?><2>;"},
           {"n=1; export $(cat .env); show $n", "<...?>;"},
           {"n=1; eval \"$(conda shell.bash hook)\"; . venv/bin/activate; show $n", "<1>;"},
           {"read n; : ${m:?}; show $n $m $((1 / 0)) $RANDOM", "<...?><...?><...?><...?>;"},
           {"p=a/b; show ${p//\\//_}", "<...?>;"},
           {"p=<your path>\nshow $p 1", "<...?><1>;"},
           {"until ping -c1 head; do sleep 1; done; show 1", "<1>;"},
           {"while true; do ping head && break; done; show 1", "<1>;"}}) {
    EXPECT_THAT(ShownOnEachPath(script), ElementsAre(shown)) << script;
  }
}

TEST(Shell, FollowsBothWaysOfATestThatOnlyARunCouldTell) {
  EXPECT_THAT(ShownOnEachPath("n=1; [ -f big ] && n=8; show $n"), UnorderedElementsAre("<1>;", "<8>;"));
  EXPECT_THAT(ShownOnEachPath("if [ -f a ]; then echo; fi; if [ -f a ]; then n=2; else n=3; fi; show $n"),
              UnorderedElementsAre("<2>;", "<3>;"));
  EXPECT_THAT(ShownOnEachPath("case $(uname) in Linux) n=1;; *) n=2;; esac; show $n"),
              UnorderedElementsAre("<1>;", "<2>;"));
  EXPECT_THAT(ShownOnEachPath("[ -d data ] || exit 1; show 1"), ElementsAre("<1>;"));
}

TEST(Shell, PassesAGuardThatAsksForAVariable) {
  EXPECT_THAT(ShownOnEachPath("if [ -z \"$MODEL\" ]; then exit 1; fi; [ -n \"$BIG\" ] && n=8; show ${n:-1}"),
              ElementsAre("<1>;"));
}

TEST(Shell, StopsAtWhatItCannotFollow) {
  for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
           {"x=1\nshow \"open\n", "t.sh:2:"},
           {"f() { f; }; f", "nested deeper"},
           {"for ((i = 0; ; i++)); do :; done", "does too much"},
           {"x=a; for i in {1..99}; do x=$x$x; done", "does too much"},
           {"show \x01", "control characters"}}) {
    EXPECT_THAT(MessageOf(ReadShows(script).status()), HasSubstr(cause)) << script;
  }
}

TEST(Shell, RunsNothing) {
  const std::string file = testing::TempDir() + "pgsim_must_not_exist";
  EXPECT_THAT(ShownOnEachPath(absl::StrCat("touch ", file, "; echo > ", file, "; show $(touch ", file, ")")),
              ElementsAre("<...?>;"));
  EXPECT_FALSE(std::filesystem::exists(file));
}

}  // namespace
}  // namespace pgsim::sim
