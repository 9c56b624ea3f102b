#pragma once
#include <kmlp/core/model.hpp>
#include <kmlp/decomposition/components.hpp>
#include <kmlp/gram/expansion.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace kmlp {

/// What takes the place of K^2 in the constraint on each view.
enum class CCARegularization {
  ridge,    ///< K^2 + kappa K (Hardoon, Szedmak and Shawe-Taylor, 2004).
  squared,  ///< (K + kappa I)^2 (Bach and Jordan, 2002, whose n kappa / 2 is this kappa).
};

struct KernelCCAOptions {
  int components = 2;  ///< At most so many pairs.
  double kappa = 1;    ///< Without it, flexible kernels correlate any two views perfectly.
  CCARegularization regularization = CCARegularization::ridge;
  int threads = 0;  ///< 0 means all cores.

  void validate() const {
    require_at_least("components", components, 1);
    require_at_least("kappa", kappa, 0);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("components", self.components);
    visit("kappa", self.kappa);
    visit("regularization", self.regularization);
    visit("threads", self.threads);
  }
};

namespace detail {

/// With U the unit eigenvectors of a view and D their damping, the correlations are the singular
/// values of Dx Ux' Uy Dy, and the singular vectors mix the damped principal components.
template <class T>
class CCAView {
 public:
  CCAView(Components components, const KernelCCAOptions& options)
      : components_(std::move(components)),
        factors_(std::ssize(components_.eigenvalues)),
        damped_(components_.scores().transpose()) {
    require_components(components_);
    const ColumnVector<T> roots = VectorView<double>(components_.weights).vector().cwiseSqrt();
    for (Index j = 0; j < factors_.size(); ++j) {
      const double value = components_.eigenvalues[j];
      const double share = value / (value + options.kappa);
      factors_[j] =
          (options.regularization == CCARegularization::ridge ? std::sqrt(share) : share) /
          std::sqrt(value);
      damped_.row(j).array() *= factors_[j] * roots.array().transpose();
    }
  }

  /// The rows of D U'.
  [[nodiscard]] const RowMatrix<T>& damped() const { return damped_; }

  /// The training scores for the rows of `mix`, up to a positive factor each.
  [[nodiscard]] RowMatrix<T> scores(const RowMatrix<T>& mix) const {
    return row_products<T>(components_.scores(), mix * factors_.asDiagonal());
  }

  /// The functions whose training scores are those, with the mean square 1.
  [[nodiscard]] DualSolution functions(RowMatrix<T> mix) const {
    const double total = VectorView<double>(components_.weights).vector().sum();
    const ColumnVector<T> norms = product(mix, damped_).rowwise().norm() / std::sqrt(total);
    mix = norms.cwiseInverse().asDiagonal() * mix * factors_.asDiagonal();
    DualSolution solution{components_.solution.rows,
                          row_products<T>(components_.solution.coefficients, mix)};
    for (const auto row : mix.rowwise())
      solution.intercepts.push_back(
          row.dot(VectorView<double>(components_.solution.intercepts).vector()));
    solution.make_one_group();
    return solution;
  }

 private:
  Components components_;
  ColumnVector<T> factors_;
  RowMatrix<T> damped_;
};

struct CCAFit {
  DualSolution first;
  DualSolution second;
  std::vector<double> correlations;
};

template <class T>
[[nodiscard]] CCAFit correlate(const CCAView<T>& x, const CCAView<T>& y, Index count) {
  const RowMatrix<T> cross = row_products(x.damped(), y.damped());
  const Eigenpairs<T> squares = all_eigenpairs(row_products(cross, cross));
  std::vector<double> correlations;
  for (const double square : squares.values.head(std::min(count, squares.values.size()))) {
    if (square > 1e-13 * squares.values[0] && square > 1e-26)
      correlations.push_back(std::min(1.0, std::sqrt(square)));
  }
  if (correlations.empty())
    throw NumericalError("the two views have no correlation above rounding");
  RowMatrix<T> mix = squares.vectors.topRows(std::ssize(correlations));
  mix = leading_signs(x.scores(mix)).asDiagonal() * mix;
  return {x.functions(mix), y.functions(product(mix, cross)), correlations};
}

}  // namespace detail

/// Kernel canonical correlation analysis: pairs of functions, one of each of two views of the same
/// samples, whose values correlate most. Their training values have the mean 0 and the mean
/// square 1.
///
/// As a step of a `Pipeline`, its second view is the targets.
template <class Kernel, class SecondKernel = Kernel, class ScalarType = double>
class KernelCCA : public detail::ModelBase<KernelCCA<Kernel, SecondKernel, ScalarType>> {
  using First = detail::KernelExpansion<Kernel, ScalarType>;
  using Second = detail::KernelExpansion<SecondKernel, ScalarType>;

 public:
  using Scalar = ScalarType;
  using Options = KernelCCAOptions;
  using Samples = typename First::Samples;
  using SecondSamples = typename Second::Samples;
  static constexpr std::string_view name = "KernelCCA";

  KernelCCA() = default;
  explicit KernelCCA(const Options& options) : options_(options) {}
  /// The same kernel for both views.
  explicit KernelCCA(detail::KernelSetting<Kernel> kernel, const Options& options = {})
    requires std::same_as<Kernel, SecondKernel>
      : setting_(kernel), second_setting_(std::move(kernel)), options_(options) {}
  KernelCCA(detail::KernelSetting<Kernel> kernel, detail::KernelSetting<SecondKernel> second_kernel,
            const Options& options = {})
      : setting_(std::move(kernel)), second_setting_(std::move(second_kernel)), options_(options) {}

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const SecondSamples& second,
                const FitControl& control = {}) {
    const detail::Monitor monitor(control);
    const SampleWeights& weights = control.sample_weights;
    options_.validate();
    First::Set::check_training(samples);
    if (second.rows() != samples.rows())
      throw InvalidData("the first view has ", samples.rows(), " rows, but the second has ",
                        second.rows());
    try {
      Second::Set::check_training(second);
    } catch (const Error& error) {
      error.rethrow_within("the second view");
    }
    weights.validate(samples.rows());
    const Kernel x_kernel = detail::resolve_on(setting_, samples, weights);
    const SecondKernel y_kernel = detail::resolve_on(second_setting_, second, weights);
    detail::CCAFit fit =
        detail::correlate(view(x_kernel, samples, weights, monitor),
                          view(y_kernel, second, weights, monitor), options_.components);
    First x(x_kernel, {x_kernel, samples, fit.first.rows}, fit.first);
    Second y(y_kernel, {y_kernel, second, fit.second.rows}, fit.second);
    views_.emplace(std::move(x), std::move(y));
    correlations_ = std::move(fit.correlations);
    return this->finish_fit(
        {.iterations = 1, .objective = -correlations_[0], .seconds = monitor.seconds()});
  }

  /// A column for each pair.
  [[nodiscard]] RowMatrix<Scalar> transform(const Samples& samples) const {
    return views().first.values(samples, options_.threads);
  }
  [[nodiscard]] RowMatrix<Scalar> transform_second(const SecondSamples& samples) const {
    return views().second.values(samples, options_.threads);
  }

  /// The regularised correlation of each pair, falling. Pairs with none are dropped.
  [[nodiscard]] const std::vector<double>& correlations() const {
    return this->require_fitted(), correlations_;
  }

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Kernel& kernel() const {
    return views_ ? views_->first.kernel() : setting_.given();
  }
  [[nodiscard]] const SecondKernel& second_kernel() const {
    return views_ ? views_->second.kernel() : second_setting_.given();
  }

 private:
  friend detail::Access;

  [[nodiscard]] const std::pair<First, Second>& views() const {
    return this->require_fitted(), *views_;
  }

  template <class K>
  [[nodiscard]] detail::CCAView<detail::Wide<Scalar>> view(const K& kernel, const auto& samples,
                                                           const SampleWeights& weights,
                                                           const detail::Monitor& monitor) const {
    detail::ThreadTeam team(options_.threads);
    const detail::KernelGram<K, Scalar> gram(kernel, samples);
    const MatrixView<double> no_targets(std::span<const double>{});
    const detail::DualTask<Scalar> task{gram, no_targets, weights, team, monitor};
    return {detail::ComponentFinder<Scalar>(task).find(samples.rows()), options_};
  }

  static void parameters(auto& self, auto&& visit) {
    visit("kernel", self.setting_);
    visit("second_kernel", self.second_setting_);
    Options::fields(self.options_, visit);
  }

  void parameters_used(auto&& visit) const {
    visit("kernel", kernel());
    visit("second_kernel", second_kernel());
  }

  void forget() {
    this->forget_fit();
    views_.reset();
  }

  void save(const detail::StateWriter& out) const {
    this->save_fit(out);
    out("scalar", detail::scalar_name<Scalar>);
    out("options", options_);
    out("setting", setting_);
    out("second_setting", second_setting_);
    out("correlations", correlations_);
    views().first.save(out.at("first"));
    views().second.save(out.at("second"));
  }

  void load(const detail::StateReader& in) {
    in.expect("scalar", detail::scalar_name<Scalar>);
    in("options", options_);
    options_.validate();
    views_.emplace(First::load(in.at("first"), setting_.given()),
                   Second::load(in.at("second"), second_setting_.given()));
    in("setting", setting_);
    in("second_setting", second_setting_);
    in("correlations", correlations_);
    in.require(views_->first.outputs() == std::ssize(correlations_) &&
                   views_->second.outputs() == std::ssize(correlations_),
               "has parts that do not fit together");
    this->load_fit(in);
  }

  detail::KernelSetting<Kernel> setting_;
  detail::KernelSetting<SecondKernel> second_setting_;
  Options options_;
  std::optional<std::pair<First, Second>> views_;
  std::vector<double> correlations_;
};

template <class Kernel>
KernelCCA(Kernel, KernelCCAOptions = {}) -> KernelCCA<detail::KernelFor<Kernel>>;
template <class Kernel, class SecondKernel>
KernelCCA(Kernel, SecondKernel, KernelCCAOptions = {})
    -> KernelCCA<detail::KernelFor<Kernel>, detail::KernelFor<SecondKernel>>;

}  // namespace kmlp
