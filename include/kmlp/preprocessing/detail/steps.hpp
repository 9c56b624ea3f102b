#pragma once
#include <concepts>
#include <kmlp/core/model.hpp>
#include <kmlp/detail/model/fitting.hpp>
#include <kmlp/detail/model/one_row.hpp>
#include <kmlp/detail/model/state.hpp>
#include <memory>
#include <type_traits>
#include <utility>

/// What a `Pipeline` needs to know of the types of its steps.
namespace kmlp {

class AnyScaler;
class MinMaxScaler;
class RankScaler;
class RobustScaler;
class StandardScaler;

namespace detail {

/// The type of one sample among `Samples`.
template <class Samples>
struct OneOf {
  using Type = VectorView<double>;
};
template <class Sample>
struct OneOf<SampleView<Sample>> {
  using Type = Sample;
};

/// The transformers that hold `ColumnMaps`, and so can scale one sample without allocating.
template <class Step>
concept IsScaler = std::same_as<Step, StandardScaler> || std::same_as<Step, MinMaxScaler> ||
                   std::same_as<Step, RobustScaler> || std::same_as<Step, RankScaler> ||
                   std::same_as<Step, AnyScaler>;

/// A step that also predicts a target has two Jacobians. Its `input_gradient` is that of its
/// predictions or decision values, and only `transform_gradient` is that of `transform`.
template <class Step>
concept HasTransformGradient =
    requires(const Step& step, const VectorView<double>& x, std::span<ModelScalar<Step>> gradient) {
      step.transform_gradient(x, gradient);
    };

template <class Step>
concept PassesGradients = IsScaler<Step> || HasTransformGradient<Step> ||
                          (Differentiable<Step> && !Classifier<Step> && !Regressor<Step>);

/// Writes dz/dx for z = `step.transform(x)`, with a row for each component of z.
template <PassesGradients Step>
void transform_gradient_into(const Step& step, const VectorView<double>& x, std::span<double> out) {
  if constexpr (HasTransformGradient<Step>) {
    write_as<ModelScalar<Step>>(out, [&](auto own) { step.transform_gradient(x, own); });
  } else {
    gradient_into(step, x, out);
  }
}

template <class M>
concept PredictsOne = requires(const M& model, const ColumnVector<double>& x) {
  model.predict_one(x);
} || requires(const M& model, const typename OneOf<typename M::Samples>::Type& x) {
  model.predict_one(x);
};

/// How many steps of `Pipeline<Step, Final>` have parameters, apart from the last model.
template <class Step, class Final>
[[nodiscard]] constexpr int count_tunable_steps() {
  int count = HasParameters<Step> ? 1 : 0;
  if constexpr (requires { Final::tunable_steps; }) count += Final::tunable_steps;
  return count;
}

/// Drops what a step has learned, if it can.
void forget_step([[maybe_unused]] auto& step) {
  if constexpr (requires { Access::forget(step); }) Access::forget(step);
}

/// Tells a step what the columns of its next fit stand for, if it cares.
void tell_schema([[maybe_unused]] auto& step, [[maybe_unused]] const Schema& schema) {
  if constexpr (requires { Access::expect_schema(step, schema); })
    Access::expect_schema(step, schema);
}

/// Lists what a step's last fit used for its parameters, if it can.
void visit_parameters_used([[maybe_unused]] const auto& step, [[maybe_unused]] const auto& visit) {
  if constexpr (requires { Access::parameters_used(step, visit); })
    Access::parameters_used(step, visit);
}

/// `old = std::move(fresh)`. A `Model` need not be assignable, as when it holds a lambda.
template <class Steps>
void replace_steps(Steps& old, Steps& fresh) {
  if constexpr (std::is_move_assignable_v<Steps>) {
    old = std::move(fresh);
  } else {
    // Nothing could restore `old` if the move threw.
    [&]() noexcept {
      std::destroy_at(&old);
      std::construct_at(&old, std::move(fresh));
    }();
  }
}

}  // namespace detail

}  // namespace kmlp
