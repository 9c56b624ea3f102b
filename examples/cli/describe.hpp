#pragma once
#include <chrono>
#include <kmlp/io/any_model.hpp>

#include "terminal.hpp"

/// Models, data and scores as the fields of a result.
namespace cli {

[[nodiscard]] std::string name_of(kmlp::Task task);
[[nodiscard]] Json describe_parameters(const kmlp::Parameters& parameters);
[[nodiscard]] Json describe_model(const kmlp::AnyModel& model);
[[nodiscard]] Json describe_columns(const kmlp::Schema& schema);

/// Accuracy, or R^2 and RMSE. Empty where `data` has no targets that fit the task.
[[nodiscard]] Json scores(kmlp::Task task, const kmlp::Dataset& data,
                          const kmlp::RowMatrix<double>& predicted);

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
