#pragma once
#include <type_traits>

namespace kmlp::detail {

/// The one friend of the models, through which saving and searching reach what users need not see.
/// Each call exists only where the member does.
struct Access {
  /// Calls a private constructor, such as one that makes a fitted model from its parts.
  template <class T, class... Arguments>
  static T make(Arguments&&... arguments) {
    return T(static_cast<Arguments&&>(arguments)...);
  }

  /// Lists the settings by name, as a kernel does.
  template <class T>
  static auto parameters(T& owner, auto&& visit)
      -> decltype(std::remove_const_t<T>::parameters(owner, visit)) {
    return std::remove_const_t<T>::parameters(owner, visit);
  }
  /// Lists what the last fit used for those settings.
  static auto parameters_used(const auto& model, auto&& visit)
      -> decltype(model.parameters_used(visit)) {
    return model.parameters_used(visit);
  }
  /// Makes a model of the parts of one that another program has fitted.
  static void adopt(auto& model, auto&&... parts) {
    model.adopt(static_cast<decltype(parts)>(parts)...);
  }
  /// Tells a pipeline or a scaler what the columns of its next fit stand for.
  static auto expect_schema(auto& model, const auto& schema)
      -> decltype(model.expect_schema(schema)) {
    return model.expect_schema(schema);
  }
  /// The part of a wrapper's fit that is its own.
  static auto fit_wrapped(auto& wrapper, auto& model, const auto&... data) {
    return wrapper.fit_wrapped(model, data...);
  }
  /// The products that a `KernelFormula` sums. Throws `InvalidParameter` if it takes text.
  static const auto& terms_on_numbers(const auto& formula) { return formula.terms_on_numbers(); }
  /// Fits a network for classes on a probability for each class.
  static auto fit_probabilities(auto& network, const auto&... data) {
    return network.fit_probabilities(data...);
  }
  /// Drops all that fitting found.
  static auto forget(auto& model) -> decltype(model.forget()) { return model.forget(); }

  static auto save(const auto& object, auto& writer) -> decltype(object.save(writer)) {
    return object.save(writer);
  }
  static auto load(auto& object, auto& reader) -> decltype(object.load(reader)) {
    return object.load(reader);
  }

  /// Passes what a `ModelBase` holds, for a model that lists only its own `fields`.
  static auto save_fit(const auto& model, auto& writer) -> decltype(model.save_fit(writer)) {
    return model.save_fit(writer);
  }
  static auto load_fit(auto& model, auto& reader) -> decltype(model.load_fit(reader)) {
    return model.load_fit(reader);
  }

  /// The model's default `extend::SearchSpace` on some data.
  static auto search_space(const auto& model, const auto&... data)
      -> decltype(model.search_space(data...)) {
    return model.search_space(data...);
  }
  /// Runs a `RegularizationPath`, sharing work between its fits.
  template <class M>
  static void fit_path(const auto&... arguments) {
    M::fit_path(arguments...);
  }
};

}  // namespace kmlp::detail
