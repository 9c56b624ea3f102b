#pragma once
#include <kmlp/selection/cross_validate.hpp>
#include <vector>

#include "learner.hpp"
#include "rows.hpp"
#include "scorer.hpp"
#include "settings.hpp"

namespace cli {

/// Throws `InvalidParameter` if there are options for a search, but no search.
void check_search_is_wanted(const Settings& settings);

/// Checks the options of one model, and adds what they imply before the data is read.
void settle_model(Settings& settings);

/// Has the column of text read if the kernels take one.
void settle_text(Settings& settings);

/// The data of train, cv, tune or compare, and what the command line says to do with it.
class Problem {
 public:
  /// Reads and checks the data. `settings` gets the model if it names none, and must outlive this.
  explicit Problem(Settings& settings);

  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] const kmlp::Dataset& data() const { return rows_.table; }
  [[nodiscard]] kmlp::Task task() const { return task_; }
  [[nodiscard]] const Scorer& scorer() const { return scorer_; }

  /// The model that `settings` names. They get its default kernel and scaling if they have none.
  [[nodiscard]] TunablePtr learner(Settings& settings) const;

  /// Those of that model.
  [[nodiscard]] std::vector<kmlp::Parameter> known_parameters(Settings settings) const;

  /// `learner` with the intervals, calibration and threshold that `settings` asks for.
  [[nodiscard]] LearnerPtr wrapped(LearnerPtr learner, const Settings& settings) const;

  [[nodiscard]] kmlp::CrossValidationOptions fold_options() const;
  [[nodiscard]] kmlp::SearchOptions search_options(const Settings& settings) const;
  /// The same for the search within a fold.
  [[nodiscard]] kmlp::SearchOptions inner_search_options(const Settings& settings) const;

  /// The fields of a result that say how the rows were split into so many folds.
  [[nodiscard]] Json describe_folds(int folds) const;

 private:
  [[nodiscard]] TunablePtr search_among_kernels(Settings& settings) const;

  const Settings& s_;
  Rows rows_;
  kmlp::Task task_;
  Scorer scorer_;
};

///

}  // namespace cli
