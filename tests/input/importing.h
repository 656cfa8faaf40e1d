#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/base/status.h"
#include "sim/input/clusters/cluster_file.h"
#include "sim/input/documents/text_file.h"

namespace pgsim::sim::cluster_tests {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

inline constexpr double kGiB = 1024.0 * 1024 * 1024;

inline std::string Fixture(const std::string& name) {
  return ReadFile(PGSIM_SOURCE_DIR "/tests/data/clusters/" + name).value();
}

// The files are called f, g, h and so on.
inline absl::StatusOr<ImportedCluster> TryImport(const std::vector<std::string>& texts,
                                                 const ImportOptions& options) {
  std::vector<ClusterFile> files;
  for (const std::string& text : texts)
    files.push_back({std::string(1, static_cast<char>('f' + files.size())), text});
  return ImportCluster(files, options);
}

// An error throws, which fails the test with its message.
inline ImportedCluster Imported(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return TryImport({text}, {.overrides = overrides}).value();
}

inline std::string ImportError(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return MessageOf(TryImport({text}, {.overrides = overrides}).status());
}

inline std::string NotesOf(const ImportedCluster& cluster) {
  std::string notes;
  for (const ImportNote& note : cluster.notes) notes += note.Message() + "\n";
  return notes;
}

// `name count (min-max) {resources}`.
inline std::string Summary(const NodeGroup& group) {
  return absl::StrCat(group.name, " ", group.count, " (", group.min_count, "-",
                      group.max_count == kNoMaximum ? "" : absl::StrCat(group.max_count), ") ",
                      FormatQuantities(group.resources));
}

inline std::vector<std::string> Summaries(const ImportedCluster& cluster) {
  std::vector<std::string> summaries;
  for (const NodeGroup& group : cluster.groups) summaries.push_back(Summary(group));
  return summaries;
}

// A RayCluster with one worker group, `w`, whose fields stand on line 6 and whose container's on line 7.
inline std::string WithWorker(const std::string& fields, const std::string& container = "") {
  return absl::StrCat(
      "kind: RayCluster\nspec:\n"
      "  headGroupSpec: {template: {spec: {containers: [{resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}\n"
      "  workerGroupSpecs:\n  - {groupName: w,\n     ",
      fields, fields.empty() ? "" : ",", "\n     template: {spec: {containers: [{", container, "}]}}}\n");
}

inline NodeGroup Worker(const std::string& fields, const std::string& container = "",
                        const std::vector<std::string>& overrides = {}) {
  return Imported(WithWorker(fields, container), overrides).groups.at(1);
}

}  // namespace pgsim::sim::cluster_tests
