#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/gram/kernel_gram.hpp>
#include <kmlp/detail/gram/parameter_gradient.hpp>
#include <kmlp/regression/detail/evidence_search.hpp>
#include <kmlp/regression/detail/series.hpp>
#include <limits>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

namespace kmlp::detail {

/// Starts for the search that avoid the two usual poor optima of the evidence: a wrong period, and
/// a length so long that all detail counts as noise. Trying a start costs one factorisation, which
/// is a third of a step. Only hyperparameters that were left to the data are moved.
template <class T>
class EvidenceStarts {
 public:
  using Vector = ColumnVector<T>;

  /// `data` holds the noise that the search sets.
  EvidenceStarts(const std::vector<Hyperparameter>& learned, const EvidenceSearch<T>& search,
                 const AdjustableKernel& kernel, const AnySamples<T>& samples,
                 const Observations& data, ThreadTeam& team, const Heartbeat& check)
      : learned_(learned),
        search_(search),
        kernel_(kernel),
        samples_(samples),
        data_(data),
        team_(team),
        check_(check) {
    for (const ParameterRef& parameter : kernel.parameters())
      is_periodic_ = is_periodic_ || ("." + parameter.path).ends_with(".period");
  }

  /// The search's own start, with each period set to the most likely of those that the targets'
  /// periodogram suggests.
  [[nodiscard]] Vector with_periods() const {
    Vector best = search_.start();
    if (!is_periodic_ || !samples_.has_numbers()) return best;
    T best_likelihood = likelihood_at(best, data_);
    const auto consider = [&](const Vector& x) {
      const T likelihood = likelihood_at(x, data_);
      if (likelihood <= best_likelihood) return;
      best = x;
      best_likelihood = likelihood;
    };
    // A period that was given may be meant in the features' own units.
    Vector in_own_units = best;
    for (const Index i : open_ones(".lengths.")) in_own_units[i] = 0;
    if (in_own_units != best) consider(in_own_units);

    const std::vector<Index> periods = open_ones(".period");
    if (periods.empty()) return best;
    const std::vector<Period> suggested = suggested_periods();
    for (const Index i : periods) {
      const Vector from = best;
      for (const Period& period : suggested) consider(with_period(from, i, period));
    }
    return best;
  }

  /// If what the best point so far calls noise has structure at a shorter length, `start` with that
  /// length.
  [[nodiscard]] std::optional<Vector> shorter(const Vector& start) const {
    constexpr T least_gain = 3;     // Over the log likelihood of white noise, to rule out chance.
    constexpr T shortening = 3;     // From one length that is tried to the next.
    constexpr T noise_share = 0.3;  // Of the prior variance, in these trials.
    if (is_periodic_ && open_ones(".length").empty()) return std::nullopt;

    // The residuals become targets of the size that the start expects.
    search_.move_to(start);
    const T variance = mean_prior_variance(kernel_, samples_);
    Observations residuals{search_.best_posterior().residuals(), data_.weights,
                           noise_share * variance};
    const T white = scale_residuals(residuals, variance + residuals.noise);

    std::optional<Vector> best;
    T best_likelihood = white + least_gain;
    for (const auto& [direction, dimensions] : directions(residuals.targets)) {
      // The last length is about the distance between neighbouring rows.
      const T shortest = std::log(static_cast<T>(data_.size())) / dimensions + std::log(shortening);
      for (int step = 1; step * std::log(shortening) <= shortest; ++step) {
        const Vector x = start + step * std::log(shortening) * direction;
        const T likelihood = likelihood_at(x, residuals);
        if (likelihood <= best_likelihood) continue;
        best = x;
        best_likelihood = likelihood;
      }
    }
    // The noise, which is listed last, starts far below what the best point has. Otherwise a strong
    // trend would draw the search back to the long length before the detail could pay.
    constexpr T noise_divisor = 30;
    const Index last = std::ssize(learned_) - 1;
    if (best && learned_[last].path.empty())
      (*best)[last] = std::min((*best)[last], search_.best_x()[last] - std::log(noise_divisor));
    return best;
  }

  /// The mean of k(x_i, x_i).
  [[nodiscard]] static T mean_prior_variance(const AdjustableKernel& kernel,
                                             const AnySamples<T>& samples) {
    std::vector<T> diagonal(static_cast<std::size_t>(samples.rows()));
    kernel.snapshot()->diagonal(samples, 0, samples.rows(), diagonal.data());
    T sum = 0;
    for (const T value : diagonal) sum += std::abs(value);
    return sum / static_cast<T>(samples.rows());
  }

 private:
  struct Period {
    Index feature;
    T length;  ///< In the units of the feature.
  };

  /// A change of x that makes the kernel e times shorter, in so many dimensions.
  struct Direction {
    Vector change;
    T dimensions;
  };

  /// The open hyperparameters whose path ends in `name`, or contains it if it ends in a dot.
  [[nodiscard]] std::vector<Index> open_ones(const std::string& name) const {
    std::vector<Index> found;
    for (Index i = 0; i < std::ssize(learned_); ++i) {
      const std::string& path = learned_[i].path;
      const bool matches =
          name.ends_with('.') ? path.find(name) != std::string::npos : path.ends_with(name);
      if (matches && learned_[i].is_open) found.push_back(i);
    }
    return found;
  }

  /// The lowest number if it does not exist. `data` may be `data_`, whose noise x then sets.
  [[nodiscard]] T likelihood_at(const Vector& x, const Observations& data) const {
    constexpr T none = std::numeric_limits<T>::lowest();
    search_.move_to(x);
    try {
      const KernelGram<T> gram(kernel_.snapshot(), samples_);
      const auto posterior = Posterior<T>::of(gram, data, team_, check_);
      return posterior && is_finite(posterior->log_likelihood()) ? posterior->log_likelihood()
                                                                 : none;
    } catch (const NumericalError&) {  // The kernel has overflowed.
      return none;
    }
  }

  /// The highest peaks of all features' periodograms, and their multiples, since a peak may be a
  /// harmonic.
  [[nodiscard]] std::vector<Period> suggested_periods() const {
    constexpr std::size_t most_peaks = 3;
    constexpr int most_harmonics = 3;
    using Peak = typename Series<T>::Peak;
    std::vector<std::pair<Index, Peak>> highest;
    const MatrixView<T>& x = samples_.numbers().dense();
    for (Index j = 0; j < x.cols(); ++j) {
      for (const Peak& peak : Series<T>(x, j, data_.targets).peaks(check_)) {
        const auto is_lower = [&](const auto& other) { return other.second.power < peak.power; };
        highest.insert(std::find_if(highest.begin(), highest.end(), is_lower), {j, peak});
        if (highest.size() > most_peaks) highest.pop_back();
      }
    }
    std::vector<Period> periods;
    for (const auto& [feature, peak] : highest) {
      for (int n = 1; n <= most_harmonics; ++n) periods.push_back({feature, n * peak.period});
    }
    return periods;
  }

  /// Sets hyperparameter i to that period. The lengths of a `PerFeature` around it divide the
  /// features first, and those of the other features become long, so that these do not oscillate.
  [[nodiscard]] Vector with_period(Vector x, Index i, const Period& period) const {
    constexpr T lengthening = 30;
    const std::string own = concat(".lengths.", period.feature);
    std::vector<Index> others;
    x[i] = std::log(period.length);
    for (Index other = 0; other < std::ssize(learned_); ++other) {
      const std::string& path = learned_[other].path;
      const std::size_t at = path.rfind(".lengths.");
      if (at == std::string::npos || !learned_[i].path.starts_with(path.substr(0, at + 1)))
        continue;
      if (path.ends_with(own)) {
        x[i] -= x[other];
      } else if (learned_[other].is_open) {
        others.push_back(other);
      }
    }
    // Their period becomes so many of their starting lengths.
    for (const Index other : others) x[other] += std::log(lengthening) - x[i];
    return x;
  }

  /// Scales them to that mean square. Returns their log likelihood as white noise.
  [[nodiscard]] static T scale_residuals(Observations& residuals, T mean_square) {
    const T factor = std::sqrt(mean_square / Posterior<T>::mean_square(residuals));
    for (T& value : residuals.targets) value *= factor;
    // -n (1 + log(2 pi mean_square)) / 2
    return -static_cast<T>(residuals.size()) * (1 + std::log(2 * std::numbers::pi * mean_square)) /
           2;
  }

  /// All features together, and the one along which the residuals are most alike, if any is.
  [[nodiscard]] std::vector<Direction> directions(const std::vector<T>& residuals) const {
    constexpr T least_correlation = 3.5;  // In standard errors.
    const Vector none = Vector::Zero(search_.start().size());
    const Index features = samples_.has_numbers() ? samples_.numbers().cols() : 1;
    const std::vector<Index> lengths = is_periodic_ ? std::vector<Index>{} : open_ones(".lengths.");

    Direction all{none, static_cast<T>(features)};
    for (const Index i : open_ones(".length")) all.change[i] = -1;
    for (const Index i : open_ones(".gamma")) all.change[i] = 2;
    if (all.change == none) {
      for (const Index i : lengths) all.change[i] = -1;
      all.change[none.size() - 1] = lengths.empty() ? 0 : -1;  // The prior's centre goes along.
    }
    std::vector<Direction> result;
    if (all.change != none) result.push_back(all);
    if (lengths.empty() || features == 1) return result;

    Index feature = -1;
    T highest = least_correlation;
    for (Index j = 0; j < features; ++j) {
      const T correlation =
          Series<T>(samples_.numbers().dense(), j, residuals).serial_correlation();
      if (correlation <= highest) continue;
      feature = j;
      highest = correlation;
    }
    Direction one{none, 1};
    for (const Index i : open_ones(concat(".lengths.", feature))) one.change[i] = -1;
    if (one.change != none) result.push_back(one);
    return result;
  }

  const std::vector<Hyperparameter>& learned_;
  const EvidenceSearch<T>& search_;
  const AdjustableKernel& kernel_;
  const AnySamples<T>& samples_;
  const Observations& data_;
  ThreadTeam& team_;
  const Heartbeat& check_;
  bool is_periodic_ = false;
};

}  // namespace kmlp::detail
