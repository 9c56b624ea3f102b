#pragma once
#include <chrono>
#include <kmlp/io/any_model.hpp>
#include <kmlp/selection/search_types.hpp>

#include "terminal.hpp"

/// Models, data and searches as the fields of a result.
namespace cli {

[[nodiscard]] std::string name_of(kmlp::Task task);
[[nodiscard]] Json describe_parameters(const kmlp::Parameters& parameters);
[[nodiscard]] Json describe_model(const kmlp::AnyModel& model);
/// Removes the kernel, the scaling and the precision, of which --model auto has several.
void drop_choices_of_auto(Json& result);
[[nodiscard]] Json describe_columns(const kmlp::Schema& schema);

/// Linear weights and learned feature scales, by the names of the columns.
[[nodiscard]] Json describe_what_was_learned(const kmlp::AnyModel& model, const Settings& settings);

/// The winner and the candidates. It also notes what the user should know of them.
[[nodiscard]] Json describe_search(const kmlp::SearchReport& search, const Settings& settings);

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
