#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/decomposition/pre_images.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/io/model_summary.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp::detail {

/// The interface behind `AnyModel`: the calls of a fitted model, in double whatever the model's own
/// scalar type is. By default a call for one sample goes through its counterpart for many, and that
/// throws `InvalidParameter`.
///
/// The virtual functions are defined here and not in an `.ipp` file. One that is defined outside
/// its class makes g++ compile them all, in every file of a header-only program.
struct HeldModel {
  HeldModel() = default;
  HeldModel(const HeldModel&) = delete;
  HeldModel& operator=(const HeldModel&) = delete;
  virtual ~HeldModel() = default;

  [[nodiscard]] virtual RowMatrix<double> predict(const FeatureView<double>& samples) const = 0;
  virtual void predict_one(const VectorView<double>& x, std::span<double> out) const = 0;
  virtual void save(const StateWriter& out) const = 0;

  [[nodiscard]] virtual RowMatrix<double> decision_function(const FeatureView<double>&) const {
    throw_lacks("decision values");
  }
  virtual void decision_function_one(const VectorView<double>& x, std::span<double> out) const {
    copy_into(decision_function(as_row(x)), out);
  }

  [[nodiscard]] virtual RowMatrix<double> predict_proba(const FeatureView<double>&) const {
    throw_lacks("probabilities");
  }
  virtual void predict_proba_one(const VectorView<double>& x, std::span<double> out) const {
    copy_into(predict_proba(as_row(x)), out);
  }

  [[nodiscard]] virtual ColumnVector<double> predict_std(const FeatureView<double>&, Noise) const {
    throw_lacks("standard deviations");
  }
  [[nodiscard]] virtual double predict_std_one(const VectorView<double>& x, Noise noise) const {
    return predict_std(as_row(x), noise)[0];
  }

  [[nodiscard]] virtual RowMatrix<double> predict_interval(const FeatureView<double>&) const {
    throw_lacks("intervals");
  }
  virtual void predict_interval_one(const VectorView<double>& x, std::span<double> out) const {
    copy_into(predict_interval(as_row(x)), out);
  }

  [[nodiscard]] virtual RowMatrix<double> input_gradient(const VectorView<double>&) const {
    throw_lacks("input gradient");
  }
  /// `input_gradient` into `out`, with a row for each output.
  virtual void write_gradient(const VectorView<double>& x, std::span<double> out) const {
    copy_into(input_gradient(x), out);
  }

  [[nodiscard]] virtual RowMatrix<double> transform_second(const MatrixView<double>&) const {
    throw_lacks("second view");
  }
  [[nodiscard]] virtual PreImages<double> pre_images(const MatrixView<double>&) const {
    throw_lacks("pre-images");
  }

  [[noreturn]] void throw_lacks(std::string_view what) const {
    throw InvalidParameter(summary.name, " has no ", what);
  }

  ModelSummary summary;
  FitReport report;
  Schema schema;
  std::vector<int> classes;
  bool has_probabilities = false;
};

}  // namespace kmlp::detail
