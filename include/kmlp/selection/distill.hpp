#pragma once
#include <cstdint>
#include <kmlp/io/any_model.hpp>
#include <kmlp/selection/explain.hpp>
#include <optional>
#include <string>

namespace kmlp {

/// What `distill` may spend: on each prediction, and on training.
struct DistillationBudget {
  int hidden_units = 256;  ///< The student's size and its time for a prediction grow with them.
  /// So many rows are made up near the real ones. Unset: 20 for each, from 20000 to 400000.
  std::optional<Index> generated_rows{};
  /// Over all rows. Unset: enough for 15 million patterns, and at most 100.
  std::optional<int> epochs{};
  std::uint64_t seed = 0;  ///< For the rows and the network.
  int threads = 0;         ///< For the student; 0 means all cores.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    require_at_least("hidden_units", hidden_units, 1);
    if (generated_rows) require_at_least("generated_rows", static_cast<double>(*generated_rows), 0);
    if (epochs) require_at_least("epochs", *epochs, 1);
    require_at_least("threads", threads, 0);
  }
};

/// A student beside its teacher, on the same rows.
struct DistillationLoss {
  std::string metric{};  ///< "accuracy" or "r2".
  double agreement = 0;  ///< The student's score if the teacher's predictions were the truth.
  std::optional<double> teacher_score{};  ///< Unset if the rows have no targets.
  std::optional<double> student_score{};  ///< Likewise.
  double teacher_seconds = 0;             ///< To predict all the rows.
  double student_seconds = 0;             ///< Likewise.
};

/// The result of `distill`.
struct Distillation {
  /// A `RobustScaler` and a Kernel MLP in float, with the teacher's columns, labels, decision
  /// threshold and logarithmic target.
  AnyModel student{};
  /// On the rows that `distill` was given. They flatter a teacher that was trained on them, so call
  /// `distillation_loss` with new ones if you have any.
  DistillationLoss loss{};
};

namespace detail {

/// A classifier predicts the `positive` class from this `probability` on.
struct DecisionThreshold {
  int positive = 0;
  double probability = 0;
};

/// What a student takes over from its teacher as it is, and need not learn.
struct Inheritance {
  std::optional<DecisionThreshold> threshold{};
  std::optional<double> log_shift{};  ///< Set if the teacher learned ln(y + log_shift).
};

/// Either may stand anywhere within an `AnyModel`, a pipeline or a wrapper. The outermost counts.
[[nodiscard]] Inheritance inheritance_from([[maybe_unused]] const auto& model) {
  Inheritance result;
  if constexpr (requires { model.model(); }) result = inheritance_from(model.model());
  const auto take = [&](const auto& positive, const auto& probability) {
    result.threshold.reset();
    if (positive && probability) result.threshold = DecisionThreshold{*positive, *probability};
  };
  if constexpr (requires { model.summary().threshold; }) {
    take(model.summary().positive_class, model.summary().threshold);
    result.log_shift = model.summary().log_shift;
  } else if constexpr (requires { *model.positive_class(), *model.threshold(); }) {
    take(model.positive_class(), model.threshold());
  } else if constexpr (requires { model.log_shift(); }) {
    if (model.log_shift()) result.log_shift = model.log_shift();
  }
  return result;
}

/// `Student` is `AnyModel`: this is a template so that it is compiled only where it is used.
template <class Student>
[[nodiscard]] Student train_student(const Explained& teacher, const Inheritance& inherited,
                                    const Dataset& data, const Schema& schema,
                                    const DistillationBudget& budget, const FitControl& control);

template <class Student>
[[nodiscard]] DistillationLoss loss_of_student(const Explained& teacher, const Student& student,
                                               const Dataset& rows);

}  // namespace detail

/// What `student` has lost against `teacher` on `rows`, whose columns are matched by name.
[[nodiscard]] DistillationLoss distillation_loss(const auto& teacher, const AnyModel& student,
                                                 const Dataset& rows) {
  return detail::explain(teacher, rows, [&](const detail::Explained& erased, const Dataset& own) {
    return detail::loss_of_student(erased, student, own);
  });
}

/// Shrinks any fitted classifier or regressor on dense rows into a Kernel MLP (Bucilua, Caruana and
/// Niculescu-Mizil, 2006). The network learns the teacher's outputs at the rows of `data`, and at
/// many more that are generated between each row and its neighbours. The data needs no targets.
///
///     const auto [student, loss] = distill(large_model, data, {.hidden_units = 128});
///     export_c(student, "small.h");
///
/// Throws `InvalidParameter` for a teacher of another task. Cancellation or the time limit throws
/// `Interrupted` before the network's last fit, and ends that with its status.
[[nodiscard]] Distillation distill(const auto& teacher, const Dataset& data,
                                   const DistillationBudget& budget = {},
                                   const FitControl& control = {}) {
  return detail::explain(teacher, data, [&](const detail::Explained& erased, const Dataset& rows) {
    const Schema* schema = &rows.schema;
    if constexpr (requires { teacher.schema(); }) schema = &teacher.schema();
    Distillation result{detail::train_student<AnyModel>(erased, detail::inheritance_from(teacher),
                                                        rows, *schema, budget, control)};
    result.loss = detail::loss_of_student(erased, result.student, rows);
    return result;
  });
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/selection/distill.ipp>
#endif
