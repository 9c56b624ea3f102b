#pragma once
#include <kmlp/core/views.hpp>

namespace kmlp::detail {

/// Where an input map joins the passes. All are null for a network without one. The errors have the
/// same factor eta as the hidden units' deltas.
template <class Scalar>
struct MapLinks {
  const Scalar* shortcut = nullptr;  ///< It is added to the argument of the output activation.
  Scalar* sample_errors = nullptr;   ///< The backward pass adds -dE/dx here.
  Scalar* output_errors = nullptr;   ///< And writes -dE/dshortcut here.
};

/// The patterns (x, t) of a training set, borrowed as two row-major arrays. The rows of the `links`
/// lie as far apart as those of the samples, or of the targets.
template <class Scalar>
class Patterns {
 public:
  Patterns(const Scalar* samples, Index features, const Scalar* targets, Index outputs,
           const MapLinks<Scalar>& links = {})
      : samples_(samples),
        targets_(targets),
        features_(features),
        outputs_(outputs),
        links_(links) {}
  /// Samples alone.
  Patterns(const Scalar* samples, Index features) : Patterns(samples, features, nullptr, 0) {}
  Patterns(const MatrixView<Scalar>& samples, const MatrixView<Scalar>& targets)
      : Patterns(samples.data(), samples.cols(), targets.data(), targets.cols()) {}

  [[nodiscard]] const Scalar* sample(Index row) const { return samples_ + row * features_; }
  [[nodiscard]] const Scalar* target(Index row) const { return targets_ + row * outputs_; }
  [[nodiscard]] bool has_targets() const { return targets_ != nullptr; }

  [[nodiscard]] MapLinks<Scalar> links(Index row) const {
    if (links_.shortcut == nullptr) return {};
    return {links_.shortcut + row * outputs_, links_.sample_errors + row * features_,
            links_.output_errors + row * outputs_};
  }

 private:
  const Scalar* samples_;
  const Scalar* targets_;
  Index features_;
  Index outputs_;
  MapLinks<Scalar> links_;
};

/// One presentation of a row. Its weight multiplies both its loss and its learning rate.
struct Visit {
  Index row;
  double weight;
};

}  // namespace kmlp::detail
