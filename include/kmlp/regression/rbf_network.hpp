#pragma once
#include <cstdint>
#include <kmlp/gram/centres.hpp>
#include <kmlp/gram/matrix.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/linalg/eigenpairs.hpp>
#include <kmlp/regression/linear_expansion.hpp>
#include <optional>
#include <string_view>
#include <variant>

namespace kmlp {

struct RBFNetworkOptions {
  int centres = 100;          ///< So many random training rows, or all if there are fewer.
  std::vector<Index> rows{};  ///< If given, these rows are the centres. They may have the weight 0.
  /// The penalty on the squared coefficients. Unset: by generalised cross-validation.
  std::optional<double> lambda{};
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all cores.

  void validate() const {
    require_at_least("centres", centres, 1);
    if (lambda) require_at_least("lambda", *lambda, 0);
    require_at_least("threads", threads, 0);
  }

  static void fields(auto& self, auto&& visit) {
    visit("centres", self.centres);
    visit("rows", self.rows);
    visit("lambda", self.lambda);
    visit("seed", self.seed);
    visit("threads", self.threads);
  }
};

namespace detail {

/// See `DualModel`. With P the centred, weighted responses of the centres, it solves
/// (P'P + lambda I) c = P'y through the eigenpairs of P'P, which serve every lambda.
template <class Scalar>
class RBFNetworkMethod {
  using Matrix = RowMatrix<Wide<Scalar>>;
  using Vector = ColumnVector<Wide<Scalar>>;

 public:
  using Options = RBFNetworkOptions;
  using Memory = std::monostate;
  struct Findings {
    double lambda = 0;
    static void fields(auto& self, auto&& visit) { visit("lambda", self.lambda); }
  };

  static DualFit<Findings> solve(const Options& options, const DualTask<Scalar>& task,
                                 Memory& /*memory*/) {
    DualSolution solution{
        choose_rows(options.rows, options.centres, task.weights, task.gram.size(), options.seed)};
    const Index size = std::ssize(solution.rows);
    const Index outputs = task.targets.cols();
    require_kernel_matrix(size, 5 * sizeof(double));
    const auto [means, scatter] = moments(task, *task.gram.columns(solution.rows));
    const auto [values, vectors] = all_eigenpairs<Wide<Scalar>>(scatter.topLeftCorner(size, size));
    Matrix along = product<Wide<Scalar>>(vectors, scatter.topRightCorner(size, outputs));
    const Directions directions{values, along.rowwise().squaredNorm(),
                                scatter.diagonal().tail(outputs).sum()};
    const double lambda =
        options.lambda
            ? *options.lambda
            : directions.best_lambda(std::ssize(task.weights.positive_rows(task.gram.size())));
    const Vector inverses = directions.inverses(lambda);
    along = inverses.asDiagonal() * along;
    solution.coefficients = product<Wide<Scalar>>(vectors.transpose(), along);
    for (Index o = 0; o < outputs; ++o)
      solution.intercepts.push_back(means[size + o] -
                                    means.head(size).dot(solution.coefficients.col(o)));
    if (!all_finite(solution.coefficients))
      throw NumericalError("the coefficients overflowed; scale the targets");
    solution.make_one_group();
    return {std::move(solution),
            {.iterations = 1, .objective = directions.total - directions.squares.dot(inverses)},
            {lambda}};
  }

  static void decide(const Findings& /*findings*/, std::span<double> values, double* out) {
    std::copy(values.begin(), values.end(), out);
  }
  static bool accepts(const Findings& /*findings*/, const DualSolution& solution) {
    return solution.is_one_group();
  }

 private:
  struct Directions {
    Vector values;
    Vector squares;  ///< Of P'y along each eigenvector.
    double total;    ///< y'y.

    /// 1 / (value + lambda), and 0 for a direction that is lost in rounding.
    [[nodiscard]] Vector inverses(double lambda) const {
      const double least = (std::same_as<Scalar, float> ? 1e-11 : 1e-14) * values[0];
      return (values.array() > least).select((values.array() + lambda).inverse(), 0);
    }

    /// The least squared residual / (rows - degrees of freedom)^2.
    [[nodiscard]] double best_lambda(Index rows) const {
      std::pair best{std::numeric_limits<double>::infinity(), std::max(0.0, values[0])};
      for (int step = 4; step >= -48; --step) {
        const double lambda = values[0] * std::pow(10, step / 4.0);
        const Vector inverse = inverses(lambda);
        const double residual = total - squares.dot(inverse + lambda * inverse.cwiseAbs2());
        const double freedom = static_cast<double>(rows) - 1 - values.dot(inverse);
        if (freedom > 0.5) best = std::min(best, {residual / (freedom * freedom), lambda});
      }
      return best.second;
    }
  };

  /// The weighted means and the scatter matrix of (responses, targets), a block of rows at a time.
  static std::pair<Vector, Matrix> moments(const DualTask<Scalar>& task,
                                           const GramColumns<Scalar>& centres) {
    const std::vector<Index> rows = task.weights.positive_rows(task.gram.size());
    const Index width = centres.size() + task.targets.cols();
    Vector means = Vector::Zero(width);
    Matrix scatter = Matrix::Zero(width, width);
    double total = 0;
    for (Index first = 0; first < std::ssize(rows); first += 1024) {
      task.monitor.throw_if_interrupted("the RBF network's fit");
      task.monitor.report(0, 0, static_cast<double>(first) / static_cast<double>(rows.size()));
      const Rows part = Rows(rows).subspan(first, std::min<Index>(1024, std::ssize(rows) - first));
      Matrix block(width, std::ssize(part));
      block << kernel_block(centres, part, task.team).transpose(),
          take_rows(task.targets, part).transpose();
      Vector weights(block.cols());
      for (Index i = 0; i < weights.size(); ++i) weights[i] = task.weights[part[i]];
      const Vector mean = block.lazyProduct(weights) / weights.sum();
      block = (block.colwise() - mean) * weights.cwiseSqrt().asDiagonal();
      const Vector shift = mean - means;
      const double share = weights.sum() / (total + weights.sum());
      scatter += row_products(block, block) + total * share * shift.lazyProduct(shift.transpose());
      means += share * shift;
      total += weights.sum();
    }
    return {means, scatter};
  }
};

}  // namespace detail

/// A radial basis function network, f(x) = sum_j c_j k(z_j, x) + b. Its centres z_j are fixed
/// before it sees the targets, where SVR's follow from them, and one linear solve gives c and b.
template <class Kernel = RBF, class Scalar = double>
class RBFNetwork : public detail::LinearExpansion<RBFNetwork<Kernel, Scalar>, Kernel, Scalar,
                                                  detail::RBFNetworkMethod<Scalar>> {
  using Base =
      detail::LinearExpansion<RBFNetwork, Kernel, Scalar, detail::RBFNetworkMethod<Scalar>>;

 public:
  static constexpr std::string_view name = "RBFNetwork";

  using Base::Base;
};

template <class Kernel>
RBFNetwork(Kernel, RBFNetworkOptions = {}) -> RBFNetwork<detail::KernelFor<Kernel>>;
RBFNetwork(RBFNetworkOptions) -> RBFNetwork<>;
RBFNetwork() -> RBFNetwork<>;

}  // namespace kmlp
