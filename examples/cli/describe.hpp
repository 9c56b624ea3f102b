#pragma once
#include <chrono>
#include <kmlp/io/any_model.hpp>
#include <kmlp/selection/search_types.hpp>

#include "terminal.hpp"

/// Models, data and searches as the fields of a result.
namespace cli {

[[nodiscard]] std::string name_of(kmlp::Task task);
/// The values of those that are enums among the `known` are given by name.
[[nodiscard]] Json describe_parameters(const kmlp::Parameters& parameters,
                                       const std::vector<kmlp::Parameter>& known = {});
[[nodiscard]] Json describe_model(const kmlp::AnyModel& model);
/// Removes the kernel, the scaling and the precision, of which --model auto has several.
void drop_choices_of_auto(Json& result);
[[nodiscard]] Json describe_columns(const kmlp::Schema& schema);

/// A name for each feature. That of a category is "column=category".
[[nodiscard]] std::vector<std::string> feature_names(const kmlp::AnyModel& model);

/// For a CCA, how each pair correlates on these rows, whose first view gave the `projections`.
[[nodiscard]] Json describe_correlations(const kmlp::AnyModel& model, const kmlp::Dataset& rows,
                                         const kmlp::RowMatrix<double>& projections);

/// Linear weights and learned feature scales, by the names of the columns.
[[nodiscard]] Json describe_what_was_learned(const kmlp::AnyModel& model, const Settings& settings);

/// The winner and the candidates. It also notes what the user should know of them.
[[nodiscard]] Json describe_search(const kmlp::SearchReport& search,
                                   const std::vector<kmlp::Parameter>& known,
                                   const Settings& settings);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace cli
