#pragma once
#include <kmlp/core/control.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/ensemble/auto_options.hpp>
#include <kmlp/ensemble/ensemble_member.hpp>
#include <memory>
#include <vector>

namespace kmlp::detail {

/// The work of an `AutoModel`, which documents the calls. All but `fit` and `load` need a fit.
template <Task task>
class AutoEngine {
 public:
  FitReport fit(const AutoOptions& options, const MatrixView<double>& samples,
                const MatrixView<double>& targets, const FitControl& control);

  /// A row for each sample: its probabilities, or its outputs in the user's units.
  [[nodiscard]] RowMatrix<double> outputs(const MatrixView<double>& samples, int threads) const;
  void outputs_of_one(const VectorView<double>& x, std::span<double> out) const;
  void gradient(const VectorView<double>& x, std::span<double> out) const;
  [[nodiscard]] Index gradient_rows() const;

  [[nodiscard]] const std::vector<int>& classes() const;
  [[nodiscard]] std::vector<EnsembleMember> members() const;
  [[nodiscard]] const std::vector<double>& importances() const;

  void save(const StateWriter& out) const;
  void load(const StateReader& in);

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;  ///< Shared by copies, and replaced but never changed.
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/ensemble/detail/auto/auto_engine.ipp>
#endif
