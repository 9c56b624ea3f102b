#pragma once
#include <cstdint>
#include <kmlp/decomposition/transformer.hpp>
#include <kmlp/gram/centres.hpp>
#include <kmlp/gram/matrix.hpp>
#include <kmlp/linalg/eigenpairs.hpp>
#include <string_view>
#include <variant>

namespace kmlp {

enum class LandmarkFeatures {
  whitened,  ///< K^-1/2 k(x), whose dot products approximate the kernel: Nyström features.
  raw,       ///< k(x), the kernel values themselves.
};

struct NystroemOptions {
  int centres = 256;  ///< The landmarks: so many random training rows, or all if there are fewer.
  std::vector<Index> rows{};  ///< If given, these training rows are the landmarks.
  LandmarkFeatures features = LandmarkFeatures::whitened;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all cores.

  void validate() const {
    require_at_least("centres", centres, 1);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("centres", self.centres);
    visit("rows", self.rows);
    visit("features", self.features);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

namespace detail {

/// See `DualModel`.
template <class Scalar>
struct NystroemMethod {
  using Options = NystroemOptions;
  using Memory = std::monostate;
  struct Findings {
    static void fields(auto& /*self*/, auto&& /*visit*/) {}
  };

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& /*memory*/) {
    task.monitor.throw_if_interrupted("the Nyström fit");
    task.monitor.report(0, 0, 0);
    DualSolution solution{
        choose_rows(options.rows, options.centres, task.weights, task.gram.size(), options.seed)};
    const Index size = std::ssize(solution.rows);
    require_kernel_matrix(size, 4 * sizeof(double));
    solution.coefficients.setIdentity(size, size);
    if (options.features == LandmarkFeatures::whitened)
      solution.coefficients =
          inverse_root(kernel_block(*task.gram.columns(solution.rows), solution.rows, task.team));
    solution.intercepts.resize(solution.rows.size());
    solution.make_one_group();
    return {std::move(solution), {.iterations = 1}};
  }

  static bool accepts(const Findings& /*findings*/, const DualSolution& solution) {
    return solution.is_one_group();
  }

 private:
  /// Directions that are lost in rounding, as with equal landmarks, are left out.
  static RowMatrix<double> inverse_root(const RowMatrix<Wide<Scalar>>& matrix) {
    auto [values, vectors] = all_eigenpairs(matrix);
    const double noise = 16 * std::numeric_limits<Scalar>::epsilon() * values.cwiseAbs().sum();
    if (values[values.size() - 1] < -16 * noise) {
      throw NumericalError(
          "the kernel is not positive semi-definite on the landmarks, so it has no Nyström "
          "features; use LandmarkFeatures::raw");
    }
    for (Index i = 0; i < values.size(); ++i)
      vectors.row(i) *= values[i] > noise ? std::pow(values[i], -0.25) : 0;
    return product<Wide<Scalar>>(vectors.transpose(), vectors);
  }
};

}  // namespace detail

/// Turns samples of any type into numbers, a feature for each landmark. In a `Pipeline` it lets a
/// Kernel MLP learn from strings. `support_rows()` are the landmarks.
template <class Kernel, class Scalar = double>
class Nystroem : public detail::KernelTransformer<Nystroem<Kernel, Scalar>, Kernel, Scalar,
                                                  detail::NystroemMethod<Scalar>> {
  using Base = detail::KernelTransformer<Nystroem, Kernel, Scalar, detail::NystroemMethod<Scalar>>;

 public:
  static constexpr std::string_view name = "Nystroem";

  using Base::Base;
};

template <class Kernel>
Nystroem(Kernel, NystroemOptions = {}) -> Nystroem<detail::KernelFor<Kernel>>;

}  // namespace kmlp
