#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/clustering/kernel_kmeans.hpp>
#include <kmlp/extend/random.hpp>
#include <numeric>
#include <optional>

namespace kmlp::detail {

/// One run of kernel k-means. With the weights w, cluster c has the size s_c = sum_{j in c} w_j,
/// and
///
///     S_ci = sum_{j in c} w_j K_ij        T_c = sum_{i in c} w_i S_ci
///     |x_i - mean_c|^2 = K_ii - 2 S_ci / s_c + T_c / s_c^2
///
/// A row that moves changes two rows of S, so only the kernel values of moving rows are needed.
template <class Real>
class KMeansRun {
  using Vector = ColumnVector<Real>;

 public:
  KMeansRun(const extend::TrainingSet& data, const extend::KernelMatrix& kernel, Index clusters)
      : data_(data),
        columns_(kernel.columns(data.rows())),
        n_(std::ssize(data.rows())),
        w_(n_),
        diagonal_(n_),
        cluster_of_(data.rows().size(), nowhere),
        s_(RowMatrix<Real>::Zero(clusters, n_)),
        sizes_(Vector::Zero(clusters)),
        t_(sizes_),
        counts_(static_cast<std::size_t>(clusters)) {
    for (Index i = 0; i < n_; ++i) {
      w_[i] = data.weights()[data.rows()[i]];
      diagonal_[i] = kernel.diagonal(data.rows()[i]);
    }
    constexpr Real roundings = 8;
    rounding_ = roundings * kernel.rounding() * diagonal_.cwiseAbs().maxCoeff();
  }

  /// Lloyd's algorithm, and then Hartigan's, which finds the single moves that it overlooks.
  [[nodiscard]] FitReport run(std::uint64_t seed, Index max_iterations) {
    move(kmeans_plus_plus(seed));
    FitReport report;
    while (report.iterations < max_iterations && lloyd_step()) ++report.iterations;
    while (report.iterations < max_iterations && hartigan_pass()) ++report.iterations;
    if (report.iterations == max_iterations) report.status = FitStatus::iteration_limit;
    report.objective = w_.dot(diagonal_) - t_.cwiseQuotient(sizes_).sum();
    return report;
  }

  [[nodiscard]] extend::TrainingResult<typename KMeansTrainer<Real>::Fitted> result(
      const FitReport& report) const {
    std::vector<Index> by_size(counts_.size());
    std::iota(by_size.begin(), by_size.end(), 0);
    std::sort(by_size.begin(), by_size.end(), [&](Index a, Index b) {
      return std::pair(-sizes_[a], a) < std::pair(-sizes_[b], b);
    });
    extend::Expansion f{data_.rows(), RowMatrix<Real>::Zero(n_, sizes_.size())};
    std::vector<double> sizes;
    for (const Index c : by_size) {
      for (Index i = 0; i < n_; ++i) {
        if (cluster_of_[i] == c) f.coefficients(i, std::ssize(sizes)) = 2 * w_[i] / sizes_[c];
      }
      f.intercepts.push_back(-t_[c] / (sizes_[c] * sizes_[c]));
      sizes.push_back(sizes_[c]);
    }
    return {std::move(f), report, {std::move(sizes)}};
  }

 private:
  static constexpr Index nowhere = -1;

  struct Move {
    Index row;
    Index to;
  };

  [[nodiscard]] Real distance(Index i, Index c) const {
    return diagonal_[i] + (t_[c] / sizes_[c] - 2 * s_(c, i)) / sizes_[c];
  }

  /// Greedy k-means++ (Arthur and Vassilvitskii, 2007). Each centre is the best of a few rows,
  /// which are drawn in proportion to their squared distance from the centres so far.
  [[nodiscard]] std::vector<Move> kmeans_plus_plus(std::uint64_t seed) const {
    extend::Random random{seed};
    const auto trials = static_cast<Index>(2 + std::log(sizes_.size()));
    std::vector<Move> moves(cluster_of_.size());
    Vector nearest = Vector::Ones(n_);
    for (Index c = 0; c < sizes_.size(); ++c) {
      Vector cumulative = w_.cwiseProduct(nearest);
      std::partial_sum(cumulative.data(), cumulative.data() + n_, cumulative.data());
      if (cumulative[n_ - 1] == 0) {
        throw InvalidData("clusters is ", sizes_.size(), ", but only ", c,
                          " rows differ in the kernel's eyes");
      }
      Vector best;
      Vector from_best;
      for (Index trial = 0; trial < (c == 0 ? 1 : trials); ++trial) {
        const Index centre = std::upper_bound(cumulative.data(), cumulative.data() + n_ - 1,
                                              random.uniform() * cumulative[n_ - 1]) -
                             cumulative.data();
        Vector own = Vector::Zero(n_);
        columns_->add_rows({&data_.rows()[centre], 1}, std::array{-2.0},
                           {own.data(), cluster_of_.size()});
        own = own + diagonal_ + Vector::Constant(n_, diagonal_[centre]);
        own = (own.array() > rounding_).select(own, 0);
        const Vector shortest = c == 0 ? own : own.cwiseMin(nearest);
        if (trial > 0 && w_.dot(shortest) >= w_.dot(best)) continue;
        best = shortest;
        from_best = own;
      }
      for (Index i = 0; i < n_; ++i) {
        if (c == 0 || from_best[i] < nearest[i]) moves[i] = {i, c};
      }
      nearest = best;
    }
    return moves;
  }

  /// Every row goes to the nearest mean, but a cluster keeps its last row.
  [[nodiscard]] bool lloyd_step() {
    std::vector<Move> moves;
    std::vector<Index> left = counts_;
    for (Index i = 0; i < n_; ++i) {
      Index best = cluster_of_[i];
      Real least = distance(i, best) - rounding_;
      for (Index c = 0; c < sizes_.size(); ++c) {
        if (distance(i, c) >= least) continue;
        least = distance(i, c);
        best = c;
      }
      if (best != cluster_of_[i] && --left[cluster_of_[i]] > 0) moves.push_back({i, best});
    }
    move(moves);
    return !moves.empty();
  }

  /// Taking row i out of cluster a gains w_i d_a s_a / (s_a - w_i), and putting it into cluster b
  /// costs w_i d_b s_b / (s_b + w_i), where d is its squared distance from the mean.
  [[nodiscard]] bool hartigan_pass() {
    bool has_moved = false;
    for (Index i = 0; i < n_; ++i) {
      const Index own = cluster_of_[i];
      if (counts_[own] == 1) continue;
      Index best = own;
      Real least = (distance(i, own) - rounding_) * sizes_[own] / (sizes_[own] - w_[i]);
      for (Index c = 0; c < sizes_.size(); ++c) {
        const Real cost = distance(i, c) * sizes_[c] / (sizes_[c] + w_[i]);
        if (c == own || cost >= least) continue;
        least = cost;
        best = c;
      }
      if (best != own) move({{i, best}});
      has_moved = has_moved || best != own;
    }
    return has_moved;
  }

  void move(const std::vector<Move>& moves) {
    for (Index c = 0; c < sizes_.size(); ++c) {
      std::vector<Index> rows;
      std::vector<double> changes;
      for (const auto [i, to] : moves) {
        if (to != c && cluster_of_[i] != c) continue;
        rows.push_back(data_.rows()[i]);
        changes.push_back(to == c ? w_[i] : -w_[i]);
      }
      columns_->add_rows(rows, changes, {&s_(c, 0), cluster_of_.size()});
    }
    for (const auto [i, to] : moves) cluster_of_[i] = to;
    sizes_.setZero();
    t_.setZero();
    std::fill(counts_.begin(), counts_.end(), 0);
    for (Index i = 0; i < n_; ++i) {
      const Index c = cluster_of_[i];
      ++counts_[c];
      sizes_[c] += w_[i];
      t_[c] += w_[i] * s_(c, i);
    }
  }

  const extend::TrainingSet& data_;
  std::unique_ptr<const extend::KernelColumns> columns_;
  Index n_;
  Vector w_;
  Vector diagonal_;
  Real rounding_ = 0;  ///< Smaller differences of squared distances mean nothing.
  std::vector<Index> cluster_of_;
  RowMatrix<Real> s_;
  Vector sizes_;
  Vector t_;
  std::vector<Index> counts_;  ///< The rows of each cluster.
};

template <class Real>
auto KMeansTrainer<Real>::train(const Options& options, const extend::TrainingSet& data)
    -> extend::TrainingResult<Fitted> {
  constexpr Index starts_between_reports = 16;
  if (options.clusters > std::ssize(data.rows()))
    throw InvalidParameter("clusters is ", options.clusters, ", but there are only ",
                           data.rows().size(), " rows");
  const extend::KernelMatrix& kernel = data.kernel_matrix_for_reuse();
  extend::Random seeds{options.seed};
  std::optional<extend::TrainingResult<Fitted>> best;
  for (Index first = 0; first < options.starts; first += starts_between_reports) {
    data.report_progress(static_cast<double>(first) / options.starts);
    std::vector<extend::TrainingResult<Fitted>> results(
        std::min(starts_between_reports, options.starts - first));
    std::vector<std::uint64_t> own_seeds(results.size());
    for (std::uint64_t& seed : own_seeds) seed = seeds.next();
    data.for_each(std::ssize(results), [&](Index i) {
      KMeansRun<Real> run(data, kernel, options.clusters);
      results[i] = run.result(run.run(own_seeds[i], options.max_iterations));
    });
    for (auto& result : results) {
      if (!best || result.report.objective < best->report.objective)
        best.emplace(std::move(result));
    }
  }
  return std::move(*best);
}

}  // namespace kmlp::detail
