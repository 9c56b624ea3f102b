#pragma once
#include <cstdint>
#include <kmlp/core/class_weights.hpp>
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/detail/util/finite.hpp>
#include <map>
#include <optional>

/// The options of the support vector machines. All share these fields:
///
///   tolerance       the largest violation of the optimality conditions that is accepted
///   cache_mb        memory for kernel values, used only where they are slow to compute
///   shrinking       whether the solver sets aside variables that seem settled
///   max_iterations  for each problem solved; unset: max(10^7, 100 x rows)
///   threads         0 means all cores
namespace kmlp {
namespace detail {

inline void validate_solver_options(const auto& options) {
  require_positive("tolerance", options.tolerance);
  require_positive("cache_mb", options.cache_mb);
  require_at_least("max_iterations", static_cast<double>(options.max_iterations.value_or(1)), 1);
  require_at_least("threads", options.threads, 0);
}

void solver_fields(auto& options, auto&& visit) {
  visit("tolerance", options.tolerance);
  visit("cache_mb", options.cache_mb);
  visit("shrinking", options.shrinking);
  visit("max_iterations", options.max_iterations);
  visit("threads", options.threads);
}

void classifier_fields(auto& options, auto&& visit) {
  visit("class_weights", options.class_weights);
  visit("class_weighting", options.class_weighting);
  visit("probabilities", options.probabilities);
  visit("seed", options.seed);
  solver_fields(options, visit);
}

inline void validate_nu(double nu) {
  if (!is_greater(nu, 0) || nu > 1) throw InvalidParameter("nu must lie in (0, 1], but is ", nu);
}

}  // namespace detail

/// The options of `SVC`.
struct SVCOptions {
  double c = 1;                           ///< The cost of a margin violation.
  std::map<int, double> class_weights{};  ///< By label; a class that is absent has the weight 1.
  ClassWeighting class_weighting = ClassWeighting::given;  ///< It multiplies the `class_weights`.
  bool probabilities = false;  ///< Calibrate for `predict_proba`, by five more fits.
  double tolerance = 1e-3;  ///< The largest violation of the optimality conditions that may remain.
  double cache_mb = 256;    ///< Megabytes for kernel values.
  bool shrinking = true;    ///< Whether the solver sets rows aside that seem settled.
  std::optional<Index> max_iterations{};  ///< Unset: a limit that grows with the rows.
  std::uint64_t seed = 0;                 ///< For the folds of the calibration.
  int threads = 0;                        ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_positive("c", c);
    detail::validate_solver_options(*this);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("c", self.c);
    detail::classifier_fields(self, visit);
  }
};

/// The options of `NuSVC`.
struct NuSVCOptions {
  double nu = 0.5;  ///< At most this share of margin errors, and at least that of support vectors.
  std::map<int, double> class_weights{};  ///< By label; a class that is absent has the weight 1.
  ClassWeighting class_weighting = ClassWeighting::given;  ///< It multiplies the `class_weights`.
  bool probabilities = false;                              ///< As in `SVCOptions`.
  double tolerance = 1e-3;  ///< The largest violation of the optimality conditions that may remain.
  double cache_mb = 256;    ///< Megabytes for kernel values.
  bool shrinking = true;    ///< Whether the solver sets rows aside that seem settled.
  std::optional<Index> max_iterations{};  ///< Unset: a limit that grows with the rows.
  std::uint64_t seed = 0;                 ///< For the folds of the calibration.
  int threads = 0;                        ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    detail::validate_nu(nu);
    detail::validate_solver_options(*this);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("nu", self.nu);
    detail::classifier_fields(self, visit);
  }
};

/// The options of `SVR`.
struct SVROptions {
  std::optional<double> c{};        ///< The cost of leaving the tube. Unset: 3 sd(y).
  std::optional<double> epsilon{};  ///< Half the tube's width. Unset: from the noise in y.
  double tolerance = 1e-3;  ///< The largest violation of the optimality conditions that may remain.
  double cache_mb = 256;    ///< Megabytes for kernel values.
  bool shrinking = true;    ///< Whether the solver sets rows aside that seem settled.
  std::optional<Index> max_iterations{};  ///< Unset: a limit that grows with the rows.
  int threads = 0;                        ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (c) require_positive("c", *c);
    if (epsilon) require_at_least("epsilon", *epsilon, 0);
    detail::validate_solver_options(*this);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("c", self.c);
    visit("epsilon", self.epsilon);
    detail::solver_fields(self, visit);
  }
};

/// The options of `NuSVR`.
struct NuSVROptions {
  std::optional<double> c{};  ///< Unset: 3 sd(y).
  double nu = 0.5;            ///< At most this share of rows lies outside the tube.
  double tolerance = 1e-3;  ///< The largest violation of the optimality conditions that may remain.
  double cache_mb = 256;    ///< Megabytes for kernel values.
  bool shrinking = true;    ///< Whether the solver sets rows aside that seem settled.
  std::optional<Index> max_iterations{};  ///< Unset: a limit that grows with the rows.
  int threads = 0;                        ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (c) require_positive("c", *c);
    detail::validate_nu(nu);
    detail::validate_solver_options(*this);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("c", self.c);
    visit("nu", self.nu);
    detail::solver_fields(self, visit);
  }
};

/// The options of `OneClassSVM`.
struct OneClassSVMOptions {
  double nu = 0.5;          ///< At most this share of the training rows is taken for outliers.
  double tolerance = 1e-3;  ///< The largest violation of the optimality conditions that may remain.
  double cache_mb = 256;    ///< Megabytes for kernel values.
  bool shrinking = true;    ///< Whether the solver sets rows aside that seem settled.
  std::optional<Index> max_iterations{};  ///< Unset: a limit that grows with the rows.
  int threads = 0;                        ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    detail::validate_nu(nu);
    detail::validate_solver_options(*this);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("nu", self.nu);
    detail::solver_fields(self, visit);
  }
};

}  // namespace kmlp
