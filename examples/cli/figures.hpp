#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/any_model.hpp>
#include <kmlp/selection/search_types.hpp>
#include <string>

#include "settings.hpp"
#include "support/plot.hpp"

namespace cli {

/// The loss on the training rows after each epoch, and on any held-out ones.
[[nodiscard]] plot::Panel learning_curve(const kmlp::ModelSummary& network);
/// Of a regressor with one input.
[[nodiscard]] plot::Panel fitted_curve(const kmlp::AnyModel& model, const kmlp::Dataset& data);
/// Adds all the charts that `outputs` allow. `rows` says which rows these are.
void draw_outcome(std::vector<plot::Panel>& panels, kmlp::Task task, const kmlp::Dataset& data,
                  const kmlp::ModelOutputs& outputs, std::optional<int> positive,
                  const std::string& rows);
[[nodiscard]] plot::Panel sorted_decisions(const kmlp::RowMatrix<double>& values,
                                           const std::string& rows);
/// The first two components, in a colour for each class if the target has classes.
[[nodiscard]] plot::Panel projections(const kmlp::Dataset& data,
                                      const kmlp::RowMatrix<double>& values,
                                      const std::string& title);
/// The rows by their first two features, in the colours of the clusters with these `numbers`.
[[nodiscard]] plot::Panel clusters(const kmlp::Dataset& data,
                                   const kmlp::RowMatrix<double>& numbers);
[[nodiscard]] plot::Panel first_canonical_pair(const kmlp::RowMatrix<double>& first,
                                               const kmlp::RowMatrix<double>& second);
/// The validation curve if only one parameter varies. Otherwise a heat map of the two with the
/// most values, in which each cell shows its best candidate.
[[nodiscard]] plot::Panel search_chart(const kmlp::SearchReport& search,
                                       const std::optional<kmlp::Metric>& metric);

/// Into the file of --plot, if that is given.
void save_panels(const std::vector<plot::Panel>& panels, const Settings& settings);

}  // namespace cli
