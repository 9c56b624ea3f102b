#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/neural/options.hpp>
#include <utility>
#include <vector>

#include "neural/plain_kernel.hpp"
#include "support/data.hpp"

namespace kmlp::test {

/// Zeros, without the cost of compiling an Eigen expression.
inline Matrix zeros(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  std::fill_n(matrix.data(), matrix.size(), 0.0);
  return matrix;
}

/// a + factor b.
inline Matrix plus(Matrix a, double factor, const Matrix& b) {
  REQUIRE((a.rows() == b.rows() && a.cols() == b.cols()));
  double* sum = a.data();
  const double* term = b.data();
  for (Index i = 0, size = a.size(); i < size; ++i) sum[i] += factor * term[i];
  return a;
}

inline Matrix times(double factor, const Matrix& a) {
  return plus(zeros(a.rows(), a.cols()), factor, a);
}
inline double largest_size(const Matrix& a) { return distance(a, zeros(a.rows(), a.cols())); }
inline const double* row_of(const Matrix& a, Index row) { return a.data() + row * a.cols(); }

/// The Kernel MLP one unit at a time, as its equations read in the manual.
struct PlainNetwork {
  using Values = std::vector<double>;

  PlainKernel k1;
  PlainKernel k2;
  Activation hidden_activation;
  Activation output_activation;
  Matrix hidden;  ///< In the units of the data, so that a feature's scale moves the centres along.
  Matrix output;
  Matrix log_scales = zeros(hidden.rows(), 1);
  Matrix log_features = zeros(hidden.cols(), 1);  ///< The first belongs to the constant 1.
  Matrix gains{};                                 ///< Empty for none.

  static double z(Activation activation, double k) {
    if (activation == Activation::logistic) return 1 / (1 + std::exp(-k));
    if (activation == Activation::tanh) return std::tanh(k);
    return activation == Activation::relu ? std::max(k, 0.0) : k;
  }

  /// z'(k) as a function of z(k).
  static double z_derivative(Activation activation, double value) {
    if (activation == Activation::logistic) return value * (1 - value);
    if (activation == Activation::tanh) return 1 - value * value;
    return activation == Activation::relu && value == 0 ? 0 : 1;
  }

  [[nodiscard]] Values with_one(const double* sample) const {
    Values x(hidden.cols(), 1);
    std::copy_n(sample, hidden.cols() - 1, x.data() + 1);
    return x;
  }

  /// (1, theta_1, ..., theta_H).
  [[nodiscard]] Values hidden_values(const Values& x) const {
    const Index size = hidden.cols();
    const Index units = hidden.rows();
    const double* w = hidden.data();
    const double* input = x.data();
    const double* log_scale = log_scales.data();
    Values theta(units + 1, 1);
    Values scratch(3 * size);
    double* of_feature = scratch.data();
    double* scaled_w = of_feature + size;
    double* scaled_x = scaled_w + size;
    double* values = theta.data();
    const double* log_feature = log_features.data();
    for (Index j = 0; j < size; ++j) of_feature[j] = std::exp(log_feature[j]);
    for (Index h = 0; h < units; ++h) {
      const double of_unit = std::exp(log_scale[h] / 2);
      for (Index j = 0; j < size; ++j) {
        scaled_w[j] = of_unit * of_feature[j] * w[h * size + j];
        scaled_x[j] = of_unit * of_feature[j] * input[j];
      }
      values[h + 1] = z(hidden_activation, k1.at(scaled_w, scaled_x, size));
    }
    return theta;
  }

  [[nodiscard]] Values output_values(const Values& theta) const {
    const Index size = output.cols();
    const double* w = output.data();
    const double* gain = gains.data();
    Values y(output.rows());
    for (Index i = 0, count = output.rows(); i < count; ++i) {
      const double k = k2.at(w + i * size, theta.data(), size);
      y[i] = z(output_activation, gain ? gain[2 * i] * k + gain[2 * i + 1] : k);
    }
    if (output_activation != Activation::softmax) return y;
    double sum = 0;
    for (const double logit : y) sum += std::exp(logit);
    for (double& value : y) value = std::exp(value) / sum;
    return y;
  }

  [[nodiscard]] Values predict(const double* sample) const {
    return output_values(hidden_values(with_one(sample)));
  }

  /// The sum over the rows of |t - y|^2 / 2, or of the cross-entropy.
  [[nodiscard]] double loss(const Matrix& samples, const Matrix& targets) const {
    return loss_from(all_hidden_values(samples), targets);
  }

  [[nodiscard]] std::vector<Values> all_hidden_values(const Matrix& samples) const {
    std::vector<Values> theta(samples.rows());
    for (Index row = 0; row < samples.rows(); ++row)
      theta[row] = hidden_values(with_one(row_of(samples, row)));
    return theta;
  }

  [[nodiscard]] double loss_from(const std::vector<Values>& all_theta,
                                 const Matrix& targets) const {
    const bool is_softmax = output_activation == Activation::softmax;
    const double* t = targets.data();
    double sum = 0;
    for (const Values& theta : all_theta) {
      for (const double y : output_values(theta)) {
        sum += is_softmax ? -*t * std::log(y) : (*t - y) * (*t - y) / 2;
        ++t;
      }
    }
    return sum;
  }

  /// The negative gradient of `loss` by one of the matrices, from central differences.
  [[nodiscard]] Matrix by_differences(Matrix PlainNetwork::* part, const Matrix& samples,
                                      const Matrix& targets) const {
    constexpr double step = 1e-6;
    PlainNetwork moved = *this;
    // The output weights have no effect on the hidden values.
    const std::vector<Values> theta = all_hidden_values(samples);
    const auto moved_loss = [&] {
      return part == &PlainNetwork::output ? moved.loss_from(theta, targets)
                                           : moved.loss(samples, targets);
    };
    Matrix result = this->*part;
    for (Index i = 0; i < result.size(); ++i) {
      const double original = (this->*part).data()[i];
      double& value = (moved.*part).data()[i];
      value = original - step;
      const double below = moved_loss();
      value = original + step;
      result.data()[i] = (below - moved_loss()) / (2 * step);
      value = original;
    }
    return result;
  }

  /// -dE/dw for the hidden and the output weights, by the paper's equations (12) to (17). They know
  /// neither scales nor gains.
  [[nodiscard]] std::pair<Matrix, Matrix> by_backpropagation(const double* sample,
                                                             const double* t) const {
    const Values x = with_one(sample);
    const Values theta = hidden_values(x);
    const Values y = output_values(theta);
    Matrix for_hidden = zeros(hidden.rows(), hidden.cols());
    Matrix for_output = zeros(output.rows(), output.cols());
    Values error(theta.size());
    for (Index i = 0; i < output.rows(); ++i) {
      const double s = (t[i] - y[i]) * z_derivative(output_activation, y[i]);
      k2.add_gradient(theta.data(), row_of(output, i), output.cols(), s, error.data());
      k2.add_gradient(row_of(output, i), theta.data(), output.cols(), s, &for_output(i, 0));
    }
    for (Index h = 0; h < hidden.rows(); ++h) {
      const double s = z_derivative(hidden_activation, theta[h + 1]) * error[h + 1];
      k1.add_gradient(row_of(hidden, h), x.data(), hidden.cols(), s, &for_hidden(h, 0));
    }
    return {for_hidden, for_output};
  }

  void train(const double* sample, const double* t, double eta) {
    const auto [for_hidden, for_output] = by_backpropagation(sample, t);
    hidden = plus(hidden, eta, for_hidden);
    output = plus(output, eta, for_output);
  }
};

/// A network of logistic units with random weights.
inline PlainNetwork plain_of(const AnyKernel& k1, const AnyKernel& k2, Index features, Index units,
                             Index outputs) {
  return {PlainKernel(k1),
          PlainKernel(k2),
          Activation::logistic,
          Activation::logistic,
          times(0.5, random_matrix(units, features + 1, 1)),
          times(0.3, random_matrix(outputs, units + 1, 2))};
}

/// Evenly distributed in [0, 1].
inline Matrix random_targets(Index rows, Index cols, std::uint64_t seed) {
  Matrix targets = random_matrix(rows, cols, seed);
  for (Index i = 0; i < targets.size(); ++i) targets.data()[i] = std::abs(targets.data()[i]);
  return targets;
}

}  // namespace kmlp::test
