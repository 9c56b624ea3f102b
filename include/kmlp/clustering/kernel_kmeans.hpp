#pragma once
#include <algorithm>
#include <cstdint>
#include <kmlp/extend/expansion_model.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelKMeans`.
struct KernelKMeansOptions {
  int clusters = 8;            ///< At least 1.
  int starts = 10;             ///< So many runs from different k-means++ starts. The best wins.
  Index max_iterations = 300;  ///< Passes over the rows, in each run.
  std::uint64_t seed = 0;      ///< Of the random choices.
  int threads = 0;             ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("clusters", clusters, 1);
    require_at_least("starts", starts, 1);
    require_at_least("max_iterations", static_cast<double>(max_iterations), 1);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("clusters", self.clusters);
    visit("starts", self.starts);
    visit("max_iterations", self.max_iterations);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

namespace detail {

/// `Real` is always `double`, so that only a program which uses the model compiles its solver.
template <class Real>
struct KMeansTrainer {
  using Options = KernelKMeansOptions;

  /// Output c of the expansion is k(x, x) minus the squared distance to cluster c's mean.
  struct Fitted {
    std::vector<double> sizes{};

    static void fields(auto& self, auto&& visit) { visit("sizes", self.sizes); }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data);

  static void decide(const Fitted& /*fitted*/, std::span<double> outputs, double* cluster) {
    *cluster =
        static_cast<double>(std::max_element(outputs.begin(), outputs.end()) - outputs.begin());
  }
  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    return std::ssize(fitted.sizes) == f.coefficients.cols();
  }
};

}  // namespace detail

/// k-means clustering in a kernel's feature space. It minimises the weighted sum of the rows'
/// squared distances from their clusters' means, and so can find clusters that are not round.
///
///     KernelKMeans model(RBF{.gamma = 2}, {.clusters = 2});
///     model.fit(X);
///     ColumnVector<int> clusters = model.predict(X);
///
/// Time grows with rows^2. It keeps the kernel matrix only if that is faster and there is room.
/// From its base it also has `options`, `kernel`, `report` and the other accessors of an expansion.
template <class Kernel, class Scalar = double>
class KernelKMeans : public extend::ExpansionModel<KernelKMeans<Kernel, Scalar>, Kernel, Scalar,
                                                   detail::KMeansTrainer<double>> {
  using Base = extend::ExpansionModel<KernelKMeans, Kernel, Scalar, detail::KMeansTrainer<double>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::clustering;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelKMeans";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;

  /// Throws `InvalidParameter` if there are fewer rows than clusters, and `InvalidData` if fewer
  /// differ. Cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const FitControl& control = {}) {
    return this->train(samples, control);
  }

  /// For each sample, or for one, the cluster with the nearest mean. They are numbered from 0, the
  /// largest first.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return this->labels(samples);
  }
  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const { return this->label_of_one(x); }

  /// The number of training rows in each cluster, or their total weight.
  [[nodiscard]] const std::vector<double>& cluster_sizes() const {
    return this->fitted_values().sizes;
  }

  /// The sum that the fit has minimised.
  [[nodiscard]] double inertia() const { return this->report().objective; }
};

/// Deduces the template arguments.
template <class Kernel>
KernelKMeans(Kernel, KernelKMeansOptions = {}) -> KernelKMeans<extend::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/clustering/detail/kmeans.ipp>
#endif
