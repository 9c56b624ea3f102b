#pragma once
#include <cstdint>
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/regression/detail/rbf_network_trainer.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `RBFNetwork`.
struct RBFNetworkOptions {
  int centres = 100;          ///< So many random training rows, or all if there are fewer.
  std::vector<Index> rows{};  ///< If given, these rows are the centres. They may have the weight 0.
  /// The penalty on the squared coefficients. Unset: by generalised cross-validation.
  std::optional<double> lambda{};
  std::uint64_t seed = 0;  ///< Of the random choices.
  int threads = 0;         ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("centres", centres, 1);
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("centres", self.centres);
    visit("rows", self.rows);
    visit("lambda", self.lambda);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

/// A radial basis function network, f(x) = sum_j c_j k(z_j, x) + b. Its centres z_j are fixed
/// before it sees the targets, where SVR's follow from them. One linear solve then minimises
/// sum_i w_i |y_i - f(x_i)|^2 + lambda |c|^2.
///
///     RBFNetwork network({.centres = 50});
///     network.fit(X, y);
///     RowMatrix<double> predicted = network.predict(X_new);
///
/// From its base it also has `options`, `kernel`, `report`, `support_rows`, `support_vectors`,
/// `intercepts` and the other accessors of an expansion.
template <class Kernel = RBF, class Scalar = double>
class RBFNetwork : public extend::ExpansionModel<RBFNetwork<Kernel, Scalar>, Kernel, Scalar,
                                                 detail::RbfNetworkTrainer<Scalar>> {
  using Base =
      extend::ExpansionModel<RBFNetwork, Kernel, Scalar, detail::RbfNetworkTrainer<Scalar>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::regression;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "RBFNetwork";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// The Jacobian of `predict` at one sample, with a column for each feature.
  using Base::input_gradient;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;

  /// `targets` has a column for each output. There is no partial result, so cancellation or the
  /// time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const MatrixView<double>& targets,
                const FitControl& control = {}) {
    return this->train(samples, targets, control);
  }

  /// A row of outputs for each sample.
  [[nodiscard]] RowMatrix<Scalar> predict(const Samples& samples) const {
    return this->outputs(samples);
  }

  /// The prediction for one sample, of a model with one output.
  [[nodiscard]] Scalar predict_one(const OneSample& x) const {
    return static_cast<Scalar>(this->output_of_one(x));
  }

  /// The same for any number of outputs, which `outputs` must have room for exactly.
  void predict_one(const OneSample& x, std::span<Scalar> outputs) const {
    this->outputs_of_one(x, outputs);
  }

  /// c: a row for each of `support_rows()`, and a column for each output.
  [[nodiscard]] const RowMatrix<double>& coefficients() const {
    return this->solution().coefficients;
  }

  /// The penalty that the fit used, whether given or chosen.
  [[nodiscard]] double lambda() const { return this->fitted_values().lambda; }
};

/// Deduces the template arguments.
template <class Kernel>
RBFNetwork(Kernel, RBFNetworkOptions = {}) -> RBFNetwork<detail::KernelFor<Kernel>>;
/// Deduces the template arguments.
RBFNetwork(RBFNetworkOptions) -> RBFNetwork<>;
/// Deduces the template arguments.
RBFNetwork() -> RBFNetwork<>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/regression/detail/rbf_network_trainer.ipp>
#endif
