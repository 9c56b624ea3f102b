#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/selection/search_types.hpp>
#include <string>

#include "support/plot.hpp"

namespace cli {

[[nodiscard]] plot::Panel learning_curve(const std::vector<double>& losses);
/// A confusion matrix, or predicted against true. `rows` says which rows these are.
[[nodiscard]] plot::Panel outcome(kmlp::Task task, const kmlp::Dataset& data,
                                  const kmlp::RowMatrix<double>& predicted,
                                  const std::string& rows);
[[nodiscard]] plot::Panel sorted_decisions(const kmlp::RowMatrix<double>& values,
                                           const std::string& rows);
/// The first two components, in a colour for each class if the target has a few.
[[nodiscard]] plot::Panel projections(const kmlp::Dataset& data,
                                      const kmlp::RowMatrix<double>& values);
/// The two parameters with the most values; each cell shows its best candidate.
[[nodiscard]] plot::Panel heat_map(const kmlp::SearchReport& search);

}  // namespace cli
