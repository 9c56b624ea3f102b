#pragma once
#include <array>
#include <cstdint>
#include <kmlp/decomposition/detail/nystroem_trainer.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// What `Nystroem` makes of the kernel's values at its landmarks.
enum class LandmarkFeatures {
  whitened,  ///< K^-1/2 k(x), whose dot products approximate the kernel: Nyström features.
  raw,       ///< k(x), the kernel values themselves.
};
/// The names of the values, in their order.
[[nodiscard]] constexpr auto enumerator_names(LandmarkFeatures /*any*/) {
  return std::array{"whitened", "raw"};
}

/// The options of `Nystroem`.
struct NystroemOptions {
  int centres = 256;  ///< The landmarks: so many random training rows, or all if there are fewer.
  std::vector<Index> rows{};  ///< If given, these training rows are the landmarks.
  LandmarkFeatures features = LandmarkFeatures::whitened;  ///< The kind of features to give.
  std::uint64_t seed = 0;                                  ///< Of the random choices.
  int threads = 0;                                         ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("centres", centres, 1);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("centres", self.centres);
    visit("rows", self.rows);
    visit("features", self.features);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

/// Turns samples of any type into numbers, a feature for each landmark. In a `Pipeline` it lets a
/// Kernel MLP learn from strings.
///
///     Nystroem features(Spectrum{3}, {.centres = 500});
///     features.fit(sequences);
///     RowMatrix<double> X = features.transform(sequences);
///
/// From its base it also has `options`, `kernel`, `report` and the other accessors of an expansion.
/// `support_rows` and `support_vectors` give the landmarks.
template <class Kernel, class Scalar = double>
class Nystroem : public extend::ExpansionModel<Nystroem<Kernel, Scalar>, Kernel, Scalar,
                                               detail::NystroemTrainer<Scalar>> {
  using Base = extend::ExpansionModel<Nystroem, Kernel, Scalar, detail::NystroemTrainer<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::transformation;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "Nystroem";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `transform` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(samples, control);
  }

  /// A row for each sample, and a column for each landmark.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    return this->outputs(samples);
  }

  /// The same, with the columns of `data` matched by name to those of training.
  template <class Features>
  [[nodiscard]] RowMatrix<Scalar> transform(const BasicDataset<Features>& data) const {
    return transform(detail::conformed_features(data, this->schema()));
  }

  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> transform_one(const OneSample& x) const {
    ColumnVector<Scalar> values(this->output_count());
    transform_one(x, std::span(values.data(), values.size()));
    return values;
  }
  /// Writes it to `components`, without allocating.
  void transform_one(const OneSample& x, std::span<Scalar> components) const {
    this->outputs_of_one(x, components);
  }

  /// The number of columns that `transform` gives.
  [[nodiscard]] Index component_count() const { return this->output_count(); }

  /// `transform` and `transform_one`, by the names that a pipeline or an `AnyModel` calls.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return transform(samples);
  }
  /// The same for one sample.
  [[nodiscard]] ColumnVector<Scalar> predict_one(const OneSample& x) const {
    return transform_one(x);
  }
  /// The same into a span.
  void predict_one(const OneSample& x, std::span<Scalar> components) const {
    transform_one(x, components);
  }
};

/// Deduces the template arguments.
template <class Kernel>
Nystroem(Kernel, NystroemOptions = {}) -> Nystroem<detail::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/decomposition/detail/nystroem_trainer.ipp>
#endif
