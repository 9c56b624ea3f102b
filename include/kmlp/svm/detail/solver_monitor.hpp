#pragma once
#include <algorithm>
#include <kmlp/detail/gram/source.hpp>
#include <kmlp/svm/detail/solver_settings.hpp>
#include <optional>
#include <span>

namespace kmlp::detail {

/// Asks a `RoundObserver` whether a solve may go on. Once the answer is no, it stays no.
class SolverMonitor {
 public:
  explicit SolverMonitor(RoundObserver observer) : observer_(observer) {}

  /// The reason to stop, if one was given.
  [[nodiscard]] std::optional<FitStatus> stop() const { return stop_; }

  bool goes_on(const Progress& progress) {
    progress_ = progress;
    return goes_on();
  }

  /// The same within a round, whose progress is shown again.
  bool goes_on() {
    if (!stop_) stop_ = observer_(progress_);
    return !stop_;
  }

  /// `GramColumns::add_rows` in pieces, with a check between them. If it returns false, the solve
  /// was stopped and the sums are incomplete.
  template <class Scalar>
  bool add_rows(const GramSource<Scalar>& gram, const GramColumns<Scalar>& columns, Rows rows,
                std::span<const Scalar> weights, double* sums, ThreadTeam& team) {
    if (columns.is_factored()) {  // All rows cost about as much as one.
      columns.add_rows(rows, weights, sums, team);
      return true;
    }
    // Whole tiles, so that the pieces do not change the order of the additions.
    const bool is_vectorised = gram.is_cheap() || columns.rows_at_once() > 1;
    const Index piece = (is_vectorised ? 8 : 2) * tile_rows;
    const Index size = std::ssize(rows);
    for (Index first = 0; first < size; first += piece) {
      if (progress_.iterations == 0)
        progress_.fraction =
            share_of_start * static_cast<double>(first) / static_cast<double>(size);
      if (stop_ || (first > 0 && !goes_on())) return false;
      const Index count = std::min(piece, size - first);
      columns.add_rows(rows.subspan(first, count), weights.subspan(first, count), sums, team);
    }
    return true;
  }

 private:
  static constexpr double share_of_start = 0.2;  ///< What the first residuals count as.

  RoundObserver observer_;
  Progress progress_{};
  std::optional<FitStatus> stop_;
};

}  // namespace kmlp::detail
