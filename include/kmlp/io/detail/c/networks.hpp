#pragma once
#include <kmlp/io/detail/c/decisions.hpp>
#include <kmlp/io/detail/c/kernels.hpp>
#include <kmlp/neural/detail/map/map_state.hpp>
#include <kmlp/neural/options.hpp>

namespace kmlp::detail {

/// Writes the stages of a saved network whose numbers are of the type `Scalar`.
template <class Text, class Scalar>
class CNetworkWriter {
 public:
  CNetworkWriter(CSource<Text>& source, const StateReader& in) : c_(source), in_(in) {}

  /// A `KernelMLP` or its classifier, with the equations of `backpropagation.hpp`:
  ///
  ///     (20)  theta_h = z(k1(w_h, x))        (3)  y_i = z(k2(w_i, theta))
  ///
  /// k1 is saved as "kernel", and k2 as "hidden_kernel" because it takes the hidden activations.
  [[nodiscard]] CStage multilayer() {
    const bool classifies = in_.has("classes");
    const auto given = in_.get<std::optional<Activation>>("options.output_activation");
    const Activation z = given.value_or(classifies ? Activation::softmax : Activation::identity);
    // Each stage is appended when it is made, so a statement of its own fixes their order.
    const CStage hidden = hidden_layer();
    CStage network =
        c_then(c_, hidden, output_layer("hidden_kernel", "output_weights", "output_gains"));
    // The map's shortcut adds to the argument of z, so the map comes before the output activation.
    if (in_.has("input_map")) network = behind_map(network);
    if (z != Activation::identity) network = with_activation(network, z);
    if (!classifies) return network;
    // Two classes have one decision value, y_1 - y_0, as in `decision_function`.
    if (z != Activation::softmax && network.outputs == 2)
      network = c_then(c_, network, c_difference(c_));
    return c_winner(c_, network, in_.get<std::vector<int>>("classes"), z == Activation::softmax);
  }

  /// A `KernelAdaline` or a `KernelPerceptron`: an output layer on (1, x).
  [[nodiscard]] CStage single_layer() {
    const CStage layer = output_layer("kernel", "weights", "gains");
    const Index d = layer.inputs - 1;
    const CStage with_one = c_.stage("with_one", {.inputs = d, .outputs = d + 1}, R"(
  y[0] = 1;
  for (long j = 0; j < $d; ++j) y[j + 1] = x[j];
  return 0;)",
                                     {{"d", d}});
    const CStage whole = c_then(c_, with_one, layer);
    return in_.has("classes") ? c_winner(c_, whole, in_.get<std::vector<int>>("classes"), false)
                              : whole;
  }

 private:
  [[nodiscard]] RowMatrix<double> matrix(std::string_view key) const {
    return copy_of(in_.get<RowMatrix<Scalar>>(key));
  }

  /// The expression for z(k) of a C variable `k`. The ReLU tests k < 0, so that a NaN passes
  /// through and `@predict` can report it.
  [[nodiscard]] Text activated(Activation z) const {
    return c_.fill(z == Activation::logistic ? "1 / (1 + $exp(-k))"
                   : z == Activation::tanh   ? "$tanh(k)"
                   : z == Activation::relu   ? "k < 0 ? 0 : k"
                                             : "k");
  }

  /// The code for element `index` of the scales under `key`, without a table if all are 1.
  [[nodiscard]] Text scale(std::string_view key, std::string_view index) {
    const RowMatrix<double> scales = matrix(key);
    if (std::count(scales.data(), scales.data() + scales.size(), 1.0) == scales.size()) return "1";
    return concat(c_.table(key, scales), "[", index, "]");
  }

  /// theta_h = z(k1(w_h, (1, x))), after the constant theta_0 = 1. Each feature and each unit's
  /// squared distance is multiplied by its scale.
  [[nodiscard]] CStage hidden_layer() {
    const RowMatrix<double> w = matrix("hidden_weights");
    return c_.stage("hidden_layer", {.inputs = w.cols() - 1, .outputs = w.rows() + 1}, R"(
  /* theta_h = z(k(w_h, (1, x))), and theta_0 = 1 */
  @real input[$size];
  input[0] = y[0] = 1;
  for (long j = 0; j + 1 < $size; ++j) input[j + 1] = x[j] * $feature_scale;
  for (long h = 0; h < $units; ++h) {
    const @real k = $kernel($w + h * $size, input, $distance_scale);
    y[h + 1] = $z;
  }
  return 0;)",
                    {{"size", w.cols()},
                     {"units", w.rows()},
                     {"w", c_.table("hidden_weights", w)},
                     {"feature_scale", scale("feature_scales", "j")},
                     {"distance_scale", scale("distance_scales", "h")},
                     {"kernel", CKernelWriter<Text>(c_, w.cols()).write(in_.at("kernel"))},
                     {"z", activated(in_.get<Activation>("hidden_activation"))}});
  }

  /// y_i = gain_i k(w_i, x) + offset_i, before the activation. The arguments are keys of the saved
  /// network, whose gains have a row (gain_i, offset_i) for each output.
  [[nodiscard]] CStage output_layer(std::string_view kernel, std::string_view weights,
                                    std::string_view gains) {
    const RowMatrix<double> w = matrix(weights);
    const bool has_gains = in_.has(gains) && matrix(gains).size() > 0;
    const Text gain = !has_gains ? ""
                                 : c_.fill(" * $gains[2 * i] + $gains[2 * i + 1]",
                                           {{"gains", c_.table("gains", matrix(gains))}});
    return c_.stage("output_layer", {.inputs = w.cols(), .outputs = w.rows()}, R"(
  for (long i = 0; i < $outputs; ++i) y[i] = $kernel($w + i * $size, x, 1)$gain;
  return 0;)",
                    {{"outputs", w.rows()},
                     {"size", w.cols()},
                     {"w", c_.table("output_weights", w)},
                     {"gain", gain},
                     {"kernel", CKernelWriter<Text>(c_, w.cols()).write(in_.at(kernel))}});
  }

  /// y = z(logits(x))
  [[nodiscard]] CStage with_activation(const CStage& logits, Activation z) {
    const Text code = z == Activation::softmax
                          ? concat(c_softmax(c_), "(y, ", logits.outputs, ");")
                          : c_.fill(R"(for (long i = 0; i < $outputs; ++i) {
    const @real k = y[i];
    y[i] = $z;
  })",
                                    {{"outputs", logits.outputs}, {"z", activated(z)}});
    return c_.stage("activate", logits, "\n  $logits(x, y);\n  $code\n  return 0;",
                    {{"logits", logits.name}, {"code", code}});
  }

  /// The code for `to` += `from` M, where both name row vectors. An empty M adds nothing.
  [[nodiscard]] Text add_product(std::string_view to, std::string_view from,
                                 const PaddedMatrix<Scalar>& m) {
    if (m.empty()) return "";
    return c_.fill(R"(
  for (long j = 0; j < $rows; ++j) {
    for (long k = 0; k < $cols; ++k) $to[k] += $from[j] * $m[j * $cols + k];
  })",
                   {{"to", Text(to)},
                    {"from", Text(from)},
                    {"rows", m.rows()},
                    {"cols", m.cols()},
                    {"m", c_.table("input_map", m.unpadded())}});
  }

  /// `layers` behind the input map of `map_layer.hpp`, with its piecewise linear curves p, its
  /// projection P, its mixing M and its shortcut A (`path`):
  ///
  ///     u = x + p(x)        v = u - origin        z = u + v P M        y = layers(z) + v A
  [[nodiscard]] CStage behind_map(const CStage& layers) {
    const MapLayer<Scalar> map =
        load_map<Scalar>(in_.at("input_map"), layers.inputs, layers.outputs);
    const auto& [rises, projection, mixing, path] = map.weights;
    const Text curves = map.curved.empty()
                            ? ""
                            : c_.fill(R"(
  for (long i = 0; i < $curves; ++i)
    z[$curved[i]] += $interpolate($knots + i * $count, $heights + i * $count, $count, x[$curved[i]]);)",
                                      {{"curves", std::ssize(map.curved)},
                                       {"curved", c_.integers("curved", map.curved)},
                                       {"count", map.knots.cols()},
                                       {"knots", c_.table("knots", map.knots.unpadded())},
                                       {"heights", c_.table("heights", map.heights().unpadded())},
                                       {"interpolate", c_interpolate(c_)}});
    // z += (v P) M. At full rank P is the identity, and is not stored.
    Text mixed;
    if (!projection.empty()) {
      mixed = c_.fill("\n  @real projected[$rank] = {0};", {{"rank", projection.cols()}});
      mixed += add_product("projected", "v", projection);
    }
    mixed += add_product("z", projection.empty() ? "v" : "projected", mixing);
    return c_.stage("mapped", layers, R"(
  /* u = x + p(x),  v = u - origin,  z = u + v P M,  y = layers(z) + v A */
  @real z[$d];
  @real v[$d];
  for (long j = 0; j < $d; ++j) z[j] = x[j];$curves
  for (long j = 0; j < $d; ++j) v[j] = z[j] - $origin[j];
  (void)v;$mixed
  $layers(z, y);$path
  return 0;)",
                    {{"d", layers.inputs},
                     {"curves", curves},
                     {"origin", c_.table("origin", map.origin)},
                     {"mixed", mixed},
                     {"layers", layers.name},
                     {"path", add_product("y", "v", path)}});
  }

  CSource<Text>& c_;
  StateReader in_;
};

}  // namespace kmlp::detail
