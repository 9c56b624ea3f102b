#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/function_ref.hpp>
#include <numbers>
#include <utility>
#include <vector>

namespace kmlp::detail {

/// Some values y as a series in one feature t.
template <class T>
class Series {
 public:
  struct Peak {
    T period = 0;
    T power = 0;
  };

  /// The straight line that fits them best is taken from the values.
  Series(const MatrixView<T>& samples, Index feature, const std::vector<T>& y) {
    const auto n = static_cast<T>(y.size());
    T mean_t = 0;
    T mean_y = 0;
    // Rows with equal t keep their order.
    std::vector<std::pair<T, Index>> order;
    for (Index i = 0; i < std::ssize(y); ++i) {
      order.emplace_back(samples(i, feature), i);
      mean_t += samples(i, feature) / n;
      mean_y += y[i] / n;
    }
    std::sort(order.begin(), order.end());
    for (const auto& [t, row] : order) points_.push_back({t, y[row]});
    T t_t = 0;
    T t_y = 0;
    for (Point& point : points_) {
      point = {point.t - mean_t, point.y - mean_y};
      t_t += point.t * point.t;
      t_y += point.t * point.y;
    }
    for (Point& point : points_) point.y -= t_t > 0 ? point.t * t_y / t_t : 0;
  }

  /// The correlation of neighbours with different t, in standard errors. Noise gives about 1.
  [[nodiscard]] T serial_correlation() const {
    T sum = 0;
    T squares = 0;
    for (std::size_t i = 1; i < points_.size(); ++i) {
      const T product = points_[i].t > points_[i - 1].t ? points_[i].y * points_[i - 1].y : 0;
      sum += product;
      squares += product * product;
    }
    return squares > 0 ? sum / std::sqrt(squares) : 0;
  }

  /// The local maxima of the periodogram, |sum_i y_i exp(2 pi i t_i / period)|^2, from the whole
  /// range of t down to two mean steps.
  [[nodiscard]] std::vector<Peak> peaks(FunctionRef<void()> check) const {
    constexpr Index oversampling = 8;  // The frequencies that are tried across one peak's width.
    Index steps = 0;
    for (std::size_t i = 1; i < points_.size(); ++i)
      steps += points_[i].t > points_[i - 1].t ? 1 : 0;
    if (steps == 0) return {};
    const T longest = oversampling * (points_.back().t - points_.front().t);

    // Frequency k has the period longest / k, so each term turns by a fixed angle from k to k + 1.
    std::vector<T> real(static_cast<std::size_t>(oversampling * steps / 2 + 2));
    std::vector<T> imaginary = real;
    for (const auto [t, y] : points_) {
      check();
      const T cosine = std::cos(2 * std::numbers::pi * t / longest);
      const T sine = std::sin(2 * std::numbers::pi * t / longest);
      T a = y;
      T b = 0;
      for (std::size_t k = 0; k < real.size(); ++k) {
        real[k] += a;
        imaginary[k] += b;
        const T turned = a * cosine - b * sine;
        b = a * sine + b * cosine;
        a = turned;
      }
    }
    const auto power = [&](Index k) { return real[k] * real[k] + imaginary[k] * imaginary[k]; };
    std::vector<Peak> found;
    for (Index k = oversampling; k + 1 < std::ssize(real); ++k) {
      if (power(k) > power(k - 1) && power(k) >= power(k + 1))
        found.push_back({longest / static_cast<T>(k), power(k)});
    }
    return found;
  }

 private:
  struct Point {
    T t;
    T y;
  };

  std::vector<Point> points_;  ///< By rising t.
};

}  // namespace kmlp::detail
