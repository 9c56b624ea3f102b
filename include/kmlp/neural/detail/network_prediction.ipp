#pragma once
// What a trained `NetworkEngine` answers: outputs, labels, probabilities and gradients.
#include <array>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/util/small_buffer.hpp>
#include <kmlp/detail/util/threads.hpp>
#include <kmlp/neural/detail/checks.hpp>
#include <kmlp/neural/detail/class_coding.hpp>
#include <kmlp/neural/detail/input_gradient.hpp>
#include <kmlp/neural/detail/learner.hpp>
#include <kmlp/neural/detail/network_engine.hpp>

namespace kmlp::detail {

template <class Scalar>
RowMatrix<Scalar> NetworkEngine<Scalar>::predict(const Matrix& samples) const {
  const Network<Scalar>& net = network();
  check_queries(samples, net.hidden.features);
  RowMatrix<Scalar> outputs(samples.rows(), net.output.outputs);
  const auto predict_range = [&](Index first, Index last) {
    Workspace<Scalar> work(net);
    learner_->passes->predict(net, {samples.row_data(first), samples.cols()}, last - first, work,
                              &outputs(first, 0));
  };
  ThreadTeam(options.threads)
      .for_each_range(samples.rows(), net.patterns_per_task(), predict_range);
  check_predictions(outputs.data(), outputs.size());
  return outputs;
}

template <class Scalar>
ColumnVector<Scalar> NetworkEngine<Scalar>::predict_one(const Vector& x) const {
  ColumnVector<Scalar> outputs(network().output.outputs);
  predict_one(x, span_of(outputs));
  return outputs;
}

template <class Scalar>
void NetworkEngine<Scalar>::predict_one(const Vector& x, std::span<Scalar> outputs) const {
  const Network<Scalar>& net = network();
  check_vector("x", x, net.hidden.features);
  check_room(std::ssize(outputs), net.output.outputs);
  Arena arena;
  Workspace<Scalar> work(net, 1, &arena);
  learner_->passes->predict(net, {x.data(), x.size()}, 1, work, outputs.data());
  check_predictions(outputs.data(), std::ssize(outputs));
}

template <class Scalar>
ColumnVector<int> NetworkEngine<Scalar>::predict_labels(const Matrix& samples) const {
  return winning_classes(classes_, predict(samples));
}

template <class Scalar>
int NetworkEngine<Scalar>::predict_label(const Vector& x) const {
  SmallBuffer<Scalar> buffer;
  const std::span<Scalar> y = buffer.span(network().output.outputs);
  predict_one(x, y);
  return winning_class(classes_, y.data(), std::ssize(y));
}

template <class Scalar>
RowMatrix<Scalar> NetworkEngine<Scalar>::decision_function(const Matrix& samples) const {
  return as_decision_values(predict(samples));
}

template <class Scalar>
RowMatrix<Scalar> NetworkEngine<Scalar>::predict_proba(const Matrix& samples) const {
  require_softmax();
  return predict(samples);
}

template <class Scalar>
void NetworkEngine<Scalar>::decision_function_one(const Vector& x, std::span<Scalar> values) const {
  if (!has_two_classes()) return predict_one(x, values);
  std::array<Scalar, 2> y{};
  predict_one(x, y);
  check_room(std::ssize(values), 1);
  values[0] = y[1] - y[0];
}

template <class Scalar>
void NetworkEngine<Scalar>::predict_proba_one(const Vector& x,
                                              std::span<Scalar> probabilities) const {
  require_softmax();
  predict_one(x, probabilities);
}

template <class Scalar>
RowMatrix<Scalar> NetworkEngine<Scalar>::input_gradient(const Vector& x) const {
  RowMatrix<Scalar> gradient(has_two_classes() ? 1 : network().output.outputs, x.size());
  input_gradient(x, span_of(gradient));
  return gradient;
}

template <class Scalar>
void NetworkEngine<Scalar>::input_gradient(const Vector& x, std::span<Scalar> gradient) const {
  SmallBuffer<Scalar> outputs;
  const std::span<Scalar> y = outputs.span(network().output.outputs);
  predict_one(x, y);
  const Index d = x.size();
  check_gradient_room(std::ssize(gradient), has_two_classes() ? 1 : std::ssize(y), d);
  SmallBuffer<Scalar> of_both;
  Scalar* rows = has_two_classes() ? of_both.reserve(2 * d) : gradient.data();
  write_network_gradient<Scalar>(network(), *learner_->passes, x.data(), y, rows);
  for (Index j = 0; has_two_classes() && j < d; ++j) gradient[j] = rows[d + j] - rows[j];
}

template <class Scalar>
void NetworkEngine<Scalar>::require_softmax() const {
  if (output_activation() != Activation::softmax)
    throw InvalidParameter("predict_proba needs a network whose output_activation is softmax");
}

}  // namespace kmlp::detail
