#pragma once
#include <chrono>
#include <kmlp/io/any_model.hpp>

#include "terminal.hpp"

/// Models, data and scores as the fields of a result.
namespace cli {

[[nodiscard]] std::string name_of(kmlp::Task task);
[[nodiscard]] Json describe_parameters(const kmlp::Parameters& parameters);
[[nodiscard]] Json describe_model(const kmlp::AnyModel& model);
/// Removes the kernel, the scaling and the precision, of which --model auto has several.
void drop_choices_of_auto(Json& result);
[[nodiscard]] Json describe_columns(const kmlp::Schema& schema);

/// Accuracy, or R^2 and RMSE. Empty where `data` has no targets that fit the task.
[[nodiscard]] Json scores(kmlp::Task task, const kmlp::Dataset& data,
                          const kmlp::RowMatrix<double>& predicted);

/// These two count the weights.
[[nodiscard]] double share_of_commonest_class(const kmlp::Dataset& data);
[[nodiscard]] double target_variance(const kmlp::Dataset& data);

/// Whether the mean of `data`, or its commonest class, scores as well as `scored` says.
[[nodiscard]] bool is_no_better_than_constant(kmlp::Task task, const kmlp::Dataset& data,
                                              const Json& scored);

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
