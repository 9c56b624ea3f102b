#pragma once
#include <kmlp/core/model_outputs.hpp>
#include <set>
#include <string>
#include <vector>

#include "terminal.hpp"

namespace cli {

struct Columns {
  std::vector<std::string> names;
  kmlp::RowMatrix<double> values;  ///< NaN is an empty cell.
  bool holds_labels = false;
};

/// What predict and cv write: a line for each row.
class PredictionTable {
 public:
  /// With the predictions, and any standard deviations, intervals and probabilities.
  PredictionTable(kmlp::Task task, const kmlp::Schema& schema, const kmlp::ModelOutputs& outputs);

  /// Labels can be any text, so any scheme of names can collide. A repeated name gets a number.
  void add(Columns columns);

  /// Puts a line of empty cells at each of these rising positions.
  void insert_empty_rows(const std::vector<kmlp::Index>& positions);

  /// A file or a pipe gets labels as they are, and a terminal without their control characters.
  [[nodiscard]] std::string to_csv(bool for_terminal) const;
  [[nodiscard]] Json to_json() const;
  void save(const std::string& path) const;

 private:
  const kmlp::Schema& schema_;
  std::vector<Columns> blocks_;
  std::set<std::string> names_;
};

/// `stem` with the numbers from 1 to `count`.
[[nodiscard]] std::vector<std::string> numbered(const std::string& stem, kmlp::Index count);

/// `stem` alone for one target, and else with the name or the number of each.
[[nodiscard]] std::vector<std::string> names_for_targets(const std::string& stem,
                                                         const kmlp::Schema& schema,
                                                         kmlp::Index count);

}  // namespace cli
