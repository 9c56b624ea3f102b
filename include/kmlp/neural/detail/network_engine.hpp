#pragma once
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/control.hpp>
#include <kmlp/detail/model/state.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/neural/detail/passes.hpp>
#include <kmlp/neural/input_map.hpp>
#include <kmlp/neural/options.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kmlp::detail {

template <class Scalar>
struct Learner;

/// A network's default search space, without the axes of its kernel.
struct NetworkSearchSpace {
  extend::SearchSpace space;
  bool includes_kernel;  ///< Whether the input kernel's width is worth searching too.
};

/// All of `KernelMLP` and `KernelMLPClassifier` that does not depend on the kernels' types. Those
/// classes document the calls. A call that starts a network gets its kernels from `choose`, and a
/// call that throws changes nothing.
template <class Scalar>
class NetworkEngine {
 public:
  using Matrix = MatrixView<Scalar>;
  using Vector = VectorView<Scalar>;
  using Choose = ChooseKernel<Scalar>;

  /// `name` is the model's, for messages.
  NetworkEngine(Task task, std::string_view name, const KernelMLPOptions& given = {});
  NetworkEngine(const NetworkEngine& other);
  NetworkEngine(NetworkEngine&& other) noexcept;
  NetworkEngine& operator=(const NetworkEngine& other);
  NetworkEngine& operator=(NetworkEngine&& other) noexcept;
  ~NetworkEngine();

  // Training on a matrix of targets.
  FitReport fit(const Matrix& samples, const Matrix& targets, const FitControl& control,
                Choose choose);
  FitReport partial_fit(const Matrix& samples, const Matrix& targets, const FitControl& control,
                        Choose choose);
  Scalar train_pattern(const Vector& x, const Vector& t, Choose choose);

  // Training on class labels.
  FitReport fit_labels(const Matrix& samples, const VectorView<double>& labels,
                       const FitControl& control, Choose choose);
  FitReport partial_fit_labels(const Matrix& samples, const VectorView<double>& labels,
                               const FitControl& control, Choose choose);
  Scalar train_label(const Vector& x, double label, Choose choose);
  void declare_classes(const VectorView<double>& labels);

  // Either kind of training, as the task says.
  FitReport fit(const BatchSource& source, const FitControl& control, Choose choose);
  void set_weights(const Matrix& hidden, const Matrix& output, SharedPasses<Scalar> passes);
  [[nodiscard]] NetworkSearchSpace search_space(const Matrix& samples,
                                                const MatrixView<double>& targets,
                                                const SampleWeights& weights, Choose choose) const;
  void forget();

  [[nodiscard]] RowMatrix<Scalar> predict(const Matrix& samples) const;
  [[nodiscard]] ColumnVector<Scalar> predict_one(const Vector& x) const;
  void predict_one(const Vector& x, std::span<Scalar> outputs) const;
  [[nodiscard]] ColumnVector<int> predict_labels(const Matrix& samples) const;
  [[nodiscard]] int predict_label(const Vector& x) const;
  [[nodiscard]] RowMatrix<Scalar> decision_function(const Matrix& samples) const;
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Matrix& samples) const;
  void decision_function_one(const Vector& x, std::span<Scalar> values) const;
  void predict_proba_one(const Vector& x, std::span<Scalar> probabilities) const;
  /// These two are of the decision values in a classifier.
  [[nodiscard]] RowMatrix<Scalar> input_gradient(const Vector& x) const;
  void input_gradient(const Vector& x, std::span<Scalar> gradient) const;

  [[nodiscard]] const Network<Scalar>& network() const;
  [[nodiscard]] InputMap input_map() const;
  [[nodiscard]] Activation output_activation() const;
  [[nodiscard]] const std::vector<int>& classes() const { return classes_; }
  [[nodiscard]] Index patterns_seen() const;
  [[nodiscard]] const std::vector<double>& loss_curve() const;
  [[nodiscard]] const std::vector<double>& validation_curve() const;
  /// Lists what the last fit used for the options that may be left to the data.
  void parameters_used(const auto& visit) const {
    visit("hidden_units", network().hidden.units);
    const int epochs = planned_epochs();
    if (epochs > 0) visit("epochs", epochs);
    const double decay = weight_decay();
    visit("weight_decay", decay);
  }

  /// All but the kernels, whose `passes` the caller loads.
  void save(const StateWriter& out) const;
  void load(const StateReader& in, SharedPasses<Scalar> passes);

  KernelMLPOptions options;

 private:
  // In these, `weights` include those of the classes, and take the place of those in `control`.
  FitReport fit_weighted(const Matrix& samples, const Matrix& targets, const SampleWeights& weights,
                         const FitControl& control, Choose choose);
  FitReport partial_fit_weighted(const Matrix& samples, const Matrix& targets,
                                 const SampleWeights& weights, const FitControl& control,
                                 Choose choose);
  Scalar train_weighted(const Vector& x, std::span<const Scalar> t, double weight, Choose choose);

  /// A new network for these rows, of which `rows` count. For a stream, `rows` is 0. A start
  /// that takes long throws `Interrupted` if there is a `monitor` that says so.
  [[nodiscard]] std::unique_ptr<Learner<Scalar>> start(const Matrix& samples, const Matrix& targets,
                                                       const SampleWeights& weights, Index rows,
                                                       Choose choose,
                                                       const Monitor* monitor = nullptr) const;
  /// Gives a new network the input map that the options ask for, if any.
  void add_map(Learner<Scalar>& to, const Matrix& samples, const Matrix& targets,
               const SampleWeights& weights, FunctionRef<void()> check) const;
  /// The options with those choices made that depend on the task alone.
  [[nodiscard]] KernelMLPOptions resolved_options() const;
  [[nodiscard]] const Learner<Scalar>& learner() const;
  [[nodiscard]] int planned_epochs() const;  ///< Of the last `fit`, or 0 for a stream.
  [[nodiscard]] double weight_decay() const;

  /// Whether the model's one decision value is the second output minus the first.
  [[nodiscard]] bool has_two_classes() const { return classes_.size() == 2; }

  void require_softmax() const;
  void check_options() const;
  void check_training_set(const Matrix& samples, const Matrix& targets,
                          const SampleWeights& weights) const;
  void check_shapes(Index features, Index outputs) const;

  Task task_;
  std::string_view name_;
  std::vector<int> classes_;
  std::unique_ptr<Learner<Scalar>> learner_;  ///< Null until the network is fitted.
  std::optional<double> stream_mean_weight_;  ///< Of all rows, during a fit from a `BatchSource`.
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/neural/detail/network_engine.ipp>
#endif
