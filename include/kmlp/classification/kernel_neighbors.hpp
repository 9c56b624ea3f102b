#pragma once
#include <kmlp/extend/classes.hpp>
#include <kmlp/extend/expansion_model.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace kmlp {

/// The options of `KernelNeighbors`.
struct KernelNeighborsOptions {
  /// So many rows vote, or all if there are fewer. Unset: the number up to 50 with the least
  /// leave-one-out error.
  std::optional<int> neighbors{};
  int threads = 0;  ///< 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (neighbors) require_at_least("neighbors", *neighbors, 1);
    require_at_least("threads", threads, 0);
  }

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("neighbors", self.neighbors);
    visit("threads", self.threads);
  }
};

namespace detail {

/// `Real` is always `double`, so that only a program which uses the model compiles its solver.
template <class Real>
struct NeighborsTrainer {
  using Options = KernelNeighborsOptions;
  static constexpr bool keeps_samples_only = true;

  struct Fitted {
    int neighbors = 1;
    std::vector<int> classes{};
    /// For each row that is kept: the position of its class, its weight, and k(z, z).
    std::vector<int> of_row{};
    std::vector<double> weights{};
    std::vector<double> diagonal{};

    /// The share of the vote for each class.
    void votes(const extend::KernelRows& k, extend::MatrixSpan shares) const;

    static void fields(auto& self, auto&& visit) {
      visit("neighbors", self.neighbors);
      visit("classes", self.classes);
      visit("of_row", self.of_row);
      visit("weights", self.weights);
      visit("diagonal", self.diagonal);
    }
  };

  static extend::TrainingResult<Fitted> train(const Options& options,
                                              const extend::TrainingSet& data);

  static bool accepts(const Fitted& fitted, const extend::Expansion& f) {
    const std::size_t rows = f.rows.size();
    return extend::are_valid_classes(fitted.classes) && fitted.neighbors >= 1 &&
           extend::are_positions(fitted.of_row, fitted.classes.size()) &&
           fitted.of_row.size() == rows && fitted.weights.size() == rows &&
           fitted.diagonal.size() == rows;
  }
  static std::vector<extend::SearchAxis> search_axes(const extend::ProblemScale& /*scale*/) {
    return {{.parameter = "neighbors", .centre = 4, .highest_power = 2, .is_refined = false}};
  }
};

}  // namespace detail

/// The k nearest neighbours in a kernel's feature space, where the squared distance is
/// k(x, x) + k(z, z) - 2 k(x, z). Each votes with its sample weight. Of rows at the same distance
/// the earlier is nearer, and a tied vote goes to the smaller label.
///
///     KernelNeighbors model(WeightedDegree{.degree = 5});
///     model.fit(sequences, labels);
///
/// With `Linear` this is the ordinary method. So it is with `RBF`, as long as the kernel is wide
/// enough not to round to 0. From its base it also has `options`, `kernel` and `report`.
template <class Kernel, class Scalar = double>
class KernelNeighbors : public extend::ExpansionModel<KernelNeighbors<Kernel, Scalar>, Kernel,
                                                      Scalar, detail::NeighborsTrainer<double>> {
  using Base =
      extend::ExpansionModel<KernelNeighbors, Kernel, Scalar, detail::NeighborsTrainer<double>>;

 public:
  using typename Base::OneSample;
  using typename Base::Samples;
  /// What it learns.
  static constexpr Task task = Task::classification;
  /// Its name in model files and messages.
  static constexpr std::string_view name = "KernelNeighbors";

  /// Takes nothing, the options, or a kernel and the options.
  using Base::Base;

  /// These also take a `Dataset`.
  using Base::fit;
  using Base::predict;
  using Base::predict_proba;

  /// There is no partial result, so cancellation or the time limit throws `Interrupted`.
  FitReport fit(const Samples& samples, const VectorView<double>& labels,
                const FitControl& control = {}) {
    return this->train(samples, labels, control);
  }

  /// For each sample, the class with the most votes.
  [[nodiscard]] ColumnVector<int> predict(const Samples& samples) const {
    return extend::winning_classes(classes(), votes(samples));
  }
  /// The same for one sample.
  [[nodiscard]] int predict_one(const OneSample& x) const {
    extend::ScratchMatrix row(1, std::ssize(classes()));
    const std::span<double> shares = row.elements();
    this->from_kernel_row(x, row.size(), shares, write_votes());
    return extend::winning_class(classes(), shares);
  }

  /// The share of the vote for each of `classes()`.
  [[nodiscard]] RowMatrix<Scalar> predict_proba(const Samples& samples) const {
    return votes(samples).template cast<Scalar>();
  }
  /// Writes those of one sample.
  void predict_proba_one(const OneSample& x, std::span<Scalar> probabilities) const {
    this->from_kernel_row(x, std::ssize(classes()), probabilities, write_votes());
  }
  /// True after a fit.
  [[nodiscard]] bool has_probabilities() const { return this->is_fitted(); }

  /// The labels in rising order.
  [[nodiscard]] const std::vector<int>& classes() const { return this->fitted_values().classes; }

  /// The number of rows that vote, whether given or chosen.
  [[nodiscard]] int neighbors() const { return this->fitted_values().neighbors; }

 private:
  [[nodiscard]] RowMatrix<double> votes(const Samples& samples) const {
    return this->from_kernel_rows(samples, std::ssize(classes()), write_votes());
  }

  [[nodiscard]] auto write_votes() const {
    return [this](const auto& k, auto out) { this->fitted_values().votes(k, out); };
  }
};

/// Deduces the template arguments.
template <class Kernel>
KernelNeighbors(Kernel, KernelNeighborsOptions = {}) -> KernelNeighbors<extend::KernelFor<Kernel>>;

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/classification/detail/neighbors.ipp>
#endif
