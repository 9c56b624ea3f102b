#pragma once
#include <kmlp/decomposition/components.hpp>
#include <kmlp/decomposition/pre_images.hpp>
#include <kmlp/decomposition/transformer.hpp>
#include <string_view>
#include <variant>

namespace kmlp {

struct KernelPCAOptions {
  int components = 10;  ///< At most so many.
  int threads = 0;      ///< 0 means all cores.

  void validate() const {
    require_at_least("components", components, 1);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("components", self.components);
    visit("threads", self.threads);
  }
};

namespace detail {

/// See `DualModel`.
template <class Scalar>
struct PCAMethod {
  using Options = KernelPCAOptions;
  using Memory = std::monostate;

  /// `Components`, but for the solution.
  struct Findings : Components {
    static void fields(auto& self, auto&& visit) {
      visit("eigenvalues", self.eigenvalues);
      visit("dropped", self.dropped);
      visit("weights", self.weights);
      visit("mean_kernel", self.mean_kernel);
      visit("trace", self.trace);
    }
  };

  /// The objective is the variance that the components leave unexplained.
  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& /*memory*/) {
    Components found = ComponentFinder<Scalar>(task).find(options.components);
    require_components(found);
    const double explained =
        std::accumulate(found.eigenvalues.begin(), found.eigenvalues.end(), 0.0);
    const FitReport report{.iterations = 1, .objective = found.trace - explained};
    return {std::exchange(found.solution, {}), report, {found}};
  }

  static bool accepts(const Findings& findings, const DualSolution& solution) {
    return solution.is_one_group() && all_positive(findings.eigenvalues) &&
           all_positive(findings.weights) &&
           findings.eigenvalues.size() == solution.intercepts.size() &&
           findings.weights.size() == solution.rows.size();
  }
};

}  // namespace detail

/// Kernel principal component analysis (Schölkopf, Smola and Müller, 1998): projections on the
/// directions of largest variance in the kernel's feature space. Each component's sign makes its
/// training projection of largest magnitude positive.
template <class Kernel, class Scalar = double>
class KernelPCA : public detail::KernelTransformer<KernelPCA<Kernel, Scalar>, Kernel, Scalar,
                                                   detail::PCAMethod<Scalar>> {
  using Base = detail::KernelTransformer<KernelPCA, Kernel, Scalar, detail::PCAMethod<Scalar>>;

 public:
  static constexpr std::string_view name = "KernelPCA";

  using Base::Base;

  /// Of the centred kernel matrix, not divided by the number of rows: one for each component.
  [[nodiscard]] const std::vector<double>& eigenvalues() const {
    return this->findings().eigenvalues;
  }
  /// Those that were asked for but gave no component, being negative or 0 up to rounding.
  [[nodiscard]] const std::vector<double>& dropped_eigenvalues() const {
    return this->findings().dropped;
  }
  /// The sum of all eigenvalues, found or not.
  [[nodiscard]] double total_variance() const { return this->findings().trace; }

  /// For each row of projections, the sample whose image lies nearest to that point of feature
  /// space. `pre_images(transform(X))` denoises X.
  [[nodiscard]] PreImages<Scalar> pre_images(const MatrixView<double>& projections) const
    requires DifferentiableKernel<Kernel>
  {
    detail::Components components = this->findings();
    components.solution = this->solution();
    return detail::find_pre_images<Scalar>(this->kernel(), this->support_vectors(), components,
                                           projections, this->options().threads);
  }
};

template <class Kernel>
KernelPCA(Kernel, KernelPCAOptions = {}) -> KernelPCA<detail::KernelFor<Kernel>>;

}  // namespace kmlp
