#pragma once
#include <kmlp/io/any_model.hpp>

#include "data.hpp"
#include "describe.hpp"
#include "learner.hpp"

namespace cli {

/// A `Learner` as a model of the library. Cross-validation, comparisons and the wrappers are
/// compiled for this one type, and so work for every --model.
template <kmlp::Task kind>
class Trainable : public kmlp::AnyModel {
 public:
  static constexpr kmlp::Task task = kind;

  Trainable() = default;
  /// `schema` describes the columns of the samples that it will get.
  Trainable(LearnerPtr learner, const kmlp::Schema& schema)
      : learner_(std::move(learner)),
        columns_{.columns = schema.columns, .first_index = schema.first_index} {}

  void fit(const Samples& samples, const kmlp::MatrixView<double>& targets,
           kmlp::FitControl control) {
    const Stopwatch watch;
    Rows rows = rows_of(samples);
    rows.table.targets = targets.matrix().leftCols(1);
    rows.table.more_targets = targets.matrix().rightCols(targets.cols() - 1);
    rows.table.weights = std::exchange(control.sample_weights, {});
    rows.table.groups = std::exchange(control.groups, {});
    rows.table.schema = columns_;
    AnyModel::operator=(model_in(learner_->fit(rows, control)));
    seconds_ = watch.seconds();
  }

  void fit(const Samples& samples, const kmlp::FitControl& control) {
    fit(samples, kmlp::ColumnVector<double>(), control);
  }

  /// A model's file keeps no time.
  [[nodiscard]] kmlp::FitReport report() const {  // NOLINT(*-shadowing-base-method)
    kmlp::FitReport timed = AnyModel::report();
    timed.seconds = seconds_;
    return timed;
  }

 private:
  [[nodiscard]] static Rows rows_of(const Samples& samples) {
    if (!samples.is_sparse()) return {{samples.dense().matrix()}};
    return {{kmlp::RowMatrix<double>(samples.rows(), 0)},
            samples.sparse().template to_eigen<kmlp::SparseRowMatrix<double>>()};
  }

  LearnerPtr learner_;
  kmlp::Schema columns_;
  double seconds_ = 0;
};

}  // namespace cli
