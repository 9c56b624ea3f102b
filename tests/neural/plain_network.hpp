#pragma once
#include <cmath>
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/neural/options.hpp>

#include "support/data.hpp"

namespace kmlp::test {

/// The Kernel MLP one unit at a time, as its equations read.
struct PlainNetwork {
  AnyKernel k1;
  AnyKernel k2;
  Activation hidden_activation;
  Activation output_activation;
  Matrix hidden;
  Matrix output;

  static double z(Activation activation, double k) {
    if (activation == Activation::identity) return k;
    return activation == Activation::tanh ? std::tanh(k) : 1 / (1 + std::exp(-k));
  }

  static double z_slope(Activation activation, double value) {
    if (activation == Activation::identity) return 1;
    return activation == Activation::tanh ? 1 - value * value : value * (1 - value);
  }

  static Vector with_one(const Vector& values) {
    Vector extended(values.size() + 1);
    extended << 1, values;
    return extended;
  }

  static Vector layer(const AnyKernel& k, Activation activation, const Matrix& weights,
                      const Vector& input) {
    Vector values(weights.rows());
    for (Index i = 0; i < values.size(); ++i) {
      values[i] = z(activation, k.value(Vector(weights.row(i)), input));
    }
    return values;
  }

  [[nodiscard]] Vector predict(const Vector& sample) const {
    const Vector theta = with_one(layer(k1, hidden_activation, hidden, with_one(sample)));
    return layer(k2, output_activation, output, theta);
  }

  void train(const Vector& sample, const Vector& t, double eta) {
    const Vector x = with_one(sample);
    const Vector theta = with_one(layer(k1, hidden_activation, hidden, x));
    const Vector y = layer(k2, output_activation, output, theta);
    Vector back = Vector::Zero(theta.size());
    for (Index i = 0; i < y.size(); ++i) {
      const Vector w = output.row(i);
      const double s = (t[i] - y[i]) * z_slope(output_activation, y[i]);
      back += s * k2.weight_gradient(theta, w);
      output.row(i) += eta * s * k2.weight_gradient(w, theta);
    }
    for (Index h = 0; h < hidden.rows(); ++h) {
      const double s = z_slope(hidden_activation, theta[h + 1]) * back[h + 1];
      hidden.row(h) += eta * s * k1.weight_gradient(Vector(hidden.row(h)), x);
    }
  }
};

}  // namespace kmlp::test
