// An integer program with one variable for each item and node, and one for each size of piece and device.
#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sim/sizing/solver/bin.h"
#include "sim/sizing/solver/coin.h"
#include "sim/sizing/solver/stages.h"

namespace pgsim::fit {
namespace {

// Capacities are coarsened to at most this many units, so that one unit is far above CBC's tolerances.
constexpr int64_t kFinestCapacity = 100'000;
constexpr int kMaxNodeModelColumns = 200'000;

// Rounding demands down loses no placement, and rounding them up admits no false one.
enum class Rounding : uint8_t { kDown, kUp };

class NodeModel {
 public:
  NodeModel(const Model& model, Rounding rounding, Effort& effort)
      : model_(model), rounding_(rounding), effort_(effort), bin_(model, effort) {}

  // kUndecided also if CBC's solution fails in exact arithmetic.
  absl::StatusOr<FitOutcome> Solve(Packing& packing) {
    if (!Build()) return FitOutcome::kUndecided;
    const absl::StatusOr<IntegerSolution> solution = SolveIntegers(rows_, columns_, effort_);
    if (!solution.ok()) return solution.status();
    if (solution->verdict != FitOutcome::kFits) return solution->verdict;
    for (const NodeColumns& node : nodes_) packing.Add({node.type, ReadPattern(node, solution->values), 1});
    return packing.complete() ? FitOutcome::kFits : FitOutcome::kUndecided;
  }

  bool rounded() const { return rounded_; }

 private:
  // A node's columns start with one for each item of its type.
  struct NodeColumns {
    int type = 0;
    int first = 0;
  };

  using PieceRows = std::map<std::pair<int, int64_t>, int>;  // By model row and size.

  bool Build() {
    for (const Item& item : model_.items)
      rows_.Add(static_cast<double>(item.count()), static_cast<double>(item.count()));
    for (int type = 0; type < std::ssize(model_.types); ++type) {
      int64_t copies = 0;
      for (const int item : model_.types[type].items) copies += model_.items[item].count();
      for (int64_t node = 0; node < std::min(copies, model_.types[type].count()); ++node) {
        AddNode(type);
        if (columns_.size() > kMaxNodeModelColumns) return false;
      }
    }
    return true;
  }

  void AddNode(int type) {
    nodes_.push_back({type, columns_.size()});
    bin_.Open(type);
    std::map<int, int> capacity_rows;
    PieceRows piece_rows;
    for (const int item : model_.types[type].items) {
      columns_.Start(0, static_cast<double>(bin_.Room(item, model_.items[item].count())));
      columns_.Set(item, 1);
      for (const Use& use : model_.items[item].uses) SetUse(use, capacity_rows);
      SetPieces(model_.items[item].pieces, piece_rows);
    }
    for (const Devices& devices : model_.types[type].devices) {
      for (const int64_t free : devices.free) AddDevice(devices.resource, free, piece_rows);
    }
  }

  void SetUse(const Use& use, std::map<int, int>& capacity_rows) {
    const int64_t grain = (bin_.free(use.row) - 1) / kFinestCapacity + 1;
    const int64_t capacity = bin_.free(use.row) / grain;
    const auto [entry, is_new] = capacity_rows.try_emplace(use.row, rows_.size());
    if (is_new) rows_.Add(-kUnbounded, static_cast<double>(capacity));
    const bool inexact = use.value % grain != 0;
    rounded_ |= inexact;
    const int64_t demand = use.value / grain + (inexact && rounding_ == Rounding::kUp ? 1 : 0);
    if (demand > 0) columns_.Set(entry->second, static_cast<double>(demand));
  }

  // A piece row says that the node's devices take as many pieces of a size as its items bring.
  void SetPieces(const std::vector<Pieces>& pieces, PieceRows& piece_rows) {
    std::map<int, int64_t> counts;
    for (const Pieces& piece : pieces) {
      const auto [entry, is_new] = piece_rows.try_emplace({piece.row, piece.size}, rows_.size());
      if (is_new) rows_.Add(0, 0);
      counts[entry->second] += piece.count;
    }
    for (const auto& [row, count] : counts) columns_.Set(row, static_cast<double>(count));
  }

  void AddDevice(int resource, int64_t free, const PieceRows& piece_rows) {
    const int device_row = rows_.Add(-kUnbounded, static_cast<double>(free));
    for (const auto& [key, piece_row] : piece_rows) {
      const int64_t most = free / key.second;
      if (key.first != resource || most == 0) continue;
      columns_.Start(0, static_cast<double>(most));
      columns_.Set(piece_row, -1);
      columns_.Set(device_row, static_cast<double>(key.second));
    }
  }

  // Keeps only what really fits.
  Pattern ReadPattern(const NodeColumns& node, const std::vector<int64_t>& values) {
    bin_.Open(node.type);
    Pattern pattern;
    int column = node.first;
    for (const int item : model_.types[node.type].items) {
      const int64_t count = bin_.Room(item, values[column++]);
      if (count <= 0) continue;
      bin_.Add(item, count);
      pattern.push_back({item, count});
    }
    for (const Copies& copies : pattern) bin_.Remove(copies.item, copies.count);
    return pattern;
  }

  const Model& model_;
  Rounding rounding_;
  Effort& effort_;
  Bin bin_;
  RowBounds rows_;
  Columns columns_;
  std::vector<NodeColumns> nodes_;
  bool rounded_ = false;
};

}  // namespace

absl::StatusOr<FitOutcome> SolveNodeModel(const Model& model, Effort& effort, Packing& packing) {
  NodeModel relaxed(model, Rounding::kDown, effort);
  absl::StatusOr<FitOutcome> verdict = relaxed.Solve(packing);
  const bool misled =
      verdict.ok() && *verdict == FitOutcome::kUndecided && relaxed.rounded() && !packing.loads.empty();
  if (!misled) return verdict;
  packing = Packing(model);
  verdict = NodeModel(model, Rounding::kUp, effort).Solve(packing);
  if (verdict.ok() && *verdict == FitOutcome::kDoesNotFit) return FitOutcome::kUndecided;
  return verdict;
}

}  // namespace pgsim::fit
