#pragma once
#include <algorithm>
#include <cmath>
#include <kmlp/detail/util/heartbeat.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/selection/calibrated.hpp>
#include <kmlp/selection/detail/nearby_rows.hpp>
#include <kmlp/selection/distill.hpp>

namespace kmlp::detail {

/// The steps of `distill`. `Student` is `AnyModel`, `T` is `double`, and `Weight` is `float`. A
/// network whose type depended on no parameter would be compiled into every file that includes this
/// one.
template <class Student, class T = double, class Weight = float>
class Distiller {
 public:
  Distiller(const Explained& teacher, const Inheritance& inherited, const Schema& schema,
            const DistillationBudget& budget, const FitControl& control)
      : teacher_(teacher),
        threshold_(inherited.threshold),
        schema_(schema),
        budget_(budget),
        monitor_(control),
        units_{.log_shift = inherited.log_shift} {}

  [[nodiscard]] Student run(const Dataset& data) {
    budget_.validate();
    if (teacher_.task != Task::regression && teacher_.task != Task::classification)
      throw InvalidParameter("distill takes a classifier or a regressor");
    check_training_samples(MatrixView<T>(data.features));
    const SampleWeights weights =
        with_dataset_rows(monitor_.control(), data.weights, {}).sample_weights;
    weights.validate(data.rows());
    const RowMatrix<T> real =
        take_rows(MatrixView<T>(data.features), weights.positive_rows(data.rows()));
    Access::expect_schema(scaler_, schema_);
    scaler_.fit(real);
    ask_teacher(real);

    const KernelMLPOptions options = recipe();
    if (classes_.empty()) {
      KernelMLP<RBF, Linear, Weight> network(options);
      network.fit(samples_, targets_, monitor_.control_for_stage(share_of_teacher, 1));
      return finished(std::move(network));
    }
    // Rectified linear units draw the borders of classes as well as RBF units do, and cost less.
    KernelMLPClassifier<Linear, Linear, Weight> network(options);
    Access::fit_probabilities(network, samples_, targets_, classes_,
                              monitor_.control_for_stage(share_of_teacher, 1));
    auto student = finished(std::move(network));
    if (!threshold_) return student;
    return Access::make<Calibrated<decltype(student)>>(std::move(student), threshold_->positive,
                                                       threshold_->probability);
  }

 private:
  static constexpr double share_of_teacher = 0.3;  ///< Of the time, roughly.

  /// Fills `samples_` and `targets_`: first the real rows, and then the generated ones.
  void ask_teacher(const RowMatrix<T>& real) {
    constexpr Index most_seeds = 20'000;  // Finding their neighbours takes time in their square.
    constexpr Index rows_at_once = 8192;
    Random random{budget_.seed};
    std::vector<Index> order = first_indices(real.rows());
    random.shuffle(order);
    order.resize(std::min<std::size_t>(order.size(), most_seeds));
    const RowMatrix<T> seeds = take_rows(MatrixView<T>(real), order);
    ThreadTeam team(budget_.threads);
    const Heartbeat check(monitor_, "the distillation");
    const NearbyRows<T> nearby(seeds, scaler_.transform(seeds), schema_, team, check);

    const ModelOutputs of_seeds = teacher_.outputs(seeds, {.class_scores = true});
    if (teacher_.task == Task::regression) {
      units_.fit_scaler(of_seeds.predictions, {});
    } else {
      classes_ = of_seeds.classes;
      sharpness_ = sharpness_for(of_seeds.class_scores);
    }
    const Index total = real.rows() + budget_.generated_rows.value_or(
                                          std::clamp<Index>(20 * real.rows(), 20'000, 400'000));
    const Index outputs = classes_.empty() ? of_seeds.predictions.cols() : std::ssize(classes_);
    require_memory(
        sizeof(float) * static_cast<double>(total) * static_cast<double>(real.cols() + outputs),
        "the rows for distillation", "lower generated_rows");
    samples_ = RowMatrix<float>(total, real.cols());
    targets_ = RowMatrix<float>(total, outputs);
    for (Index first = 0; first < total; first += rows_at_once) {
      check.report(0, 0,
                   share_of_teacher * static_cast<double>(first) / static_cast<double>(total));
      RowMatrix<T> x(std::min(rows_at_once, total - first), real.cols());
      for (Index i = 0; i < x.rows(); ++i) {
        if (first + i < real.rows()) {
          x.row(i) = real.row(first + i);
        } else {
          nearby.write_one(random, &x(i, 0));
        }
      }
      samples_.middleRows(first, x.rows()) = scaler_.transform(x).template cast<float>();
      targets_.middleRows(first, x.rows()) = targets_at(x).template cast<float>();
    }
  }

  /// Class scores have any unit. This factor gives a typical row's best two a fixed ratio of odds.
  [[nodiscard]] static double sharpness_for(RowMatrix<T> scores) {
    constexpr double typical_log_odds = 6;
    std::vector<T> gaps;
    for (Index row = 0; row < scores.rows(); ++row) {
      T* first = &scores(row, 0);
      std::partial_sort(first, first + 2, first + scores.cols(), std::greater<>{});
      gaps.push_back(first[0] - first[1]);
    }
    std::nth_element(gaps.begin(), gaps.begin() + std::ssize(gaps) / 2, gaps.end());
    const T median = gaps[gaps.size() / 2];
    return median > 0 ? typical_log_odds / median : 1;
  }

  /// A regressor's standardised outputs. A classifier's probabilities, or a softmax of its scores.
  [[nodiscard]] RowMatrix<T> targets_at(const RowMatrix<T>& x) const {
    const ModelOutputs outputs = teacher_.outputs(x, {.class_scores = true});
    if (classes_.empty()) return units_.to_model(outputs.predictions);
    RowMatrix<T> p = with_classes(outputs, classes_).class_scores;
    for (Index row = 0; row < p.rows(); ++row) {
      auto own = p.row(row).array();
      if (outputs.probabilities.size() == 0) own = (sharpness_ * (own - own.maxCoeff())).exp();
      // A vote can choose another class than the best score's, and then it counts.
      const Index chosen = position_of(classes_, outputs.predictions(row, 0));
      if (!threshold_ && chosen >= 0 && own[chosen] < own.maxCoeff()) {
        own.setZero();
        own[chosen] = 1;
      }
      own /= own.sum();
    }
    return p;
  }

  /// The teacher's outputs have no noise, so they need no weight decay, and allow fine curves.
  [[nodiscard]] KernelMLPOptions recipe() const {
    constexpr Index usual_patterns = 15'000'000;
    constexpr Index most_epochs = 100;
    constexpr int pieces_in_regression = 128;
    KernelMLPOptions options = KernelMLPOptions::accurate();
    options.hidden_units = budget_.hidden_units;
    options.epochs = budget_.epochs.value_or(
        std::clamp<Index>(usual_patterns / samples_.rows(), 1, most_epochs));
    options.weight_decay = 0;
    if (classes_.empty()) options.curve_pieces = pieces_in_regression;
    options.seed = budget_.seed;
    options.threads = budget_.threads;
    return options;
  }

  template <class Network>
  [[nodiscard]] Pipeline<RobustScaler, Network> finished(Network network) {
    FitReport report = network.report();
    report.seconds = monitor_.seconds();
    return Access::make<Pipeline<RobustScaler, Network>>(scaler_, std::move(network), units_,
                                                         report, schema_);
  }

  const Explained& teacher_;
  std::optional<DecisionThreshold> threshold_;
  const Schema& schema_;
  const DistillationBudget& budget_;
  Monitor monitor_;
  RobustScaler scaler_;
  TargetUnits units_;
  std::vector<int> classes_;
  double sharpness_ = 1;
  RowMatrix<float> samples_;
  RowMatrix<float> targets_;
};

template <class Student>
Student train_student(const Explained& teacher, const Inheritance& inherited, const Dataset& data,
                      const Schema& schema, const DistillationBudget& budget,
                      const FitControl& control) {
  return Distiller<Student>(teacher, inherited, schema, budget, control).run(data);
}

template <class Student>
DistillationLoss loss_of_student(const Explained& teacher, const Student& student,
                                 const Dataset& rows) {
  const Metric metric = teacher.task == Task::regression ? Metric::r2() : Metric::accuracy();
  const FitControl unlimited;
  const Monitor clock(unlimited);
  const ModelOutputs of_teacher = teacher.outputs(rows.features, {});
  DistillationLoss loss{.metric = metric.name, .teacher_seconds = clock.seconds()};
  const ModelOutputs of_student{student.predict(rows.features)};
  loss.student_seconds = clock.seconds() - loss.teacher_seconds;
  loss.agreement = metric(of_teacher.predictions, of_student, rows.weights);
  if (rows.targets.size() == 0) return loss;
  loss.teacher_score = metric(rows.all_targets(), of_teacher, rows.weights);
  loss.student_score = metric(rows.all_targets(), of_student, rows.weights);
  return loss;
}

}  // namespace kmlp::detail
