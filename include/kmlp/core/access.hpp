#pragma once
#include <type_traits>

namespace kmlp::detail {

/// The one friend of the models, through which saving and searching reach what users need not see.
/// Each call exists only where the member does.
struct Access {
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
  /// Drops all that fitting found.
  static auto forget(auto& model) -> decltype(model.forget()) { return model.forget(); }

  static auto save(const auto& object, auto& writer) -> decltype(object.save(writer)) {
    return object.save(writer);
  }
  static auto load(auto& object, auto& reader) -> decltype(object.load(reader)) {
    return object.load(reader);
  }

  /// The `SearchScales` of the model on some data.
  static auto scales(const auto& model, const auto&... data) -> decltype(model.scales(data...)) {
    return model.scales(data...);
  }
  /// Runs a `Chain`, sharing work between its fits.
  template <class M>
  static void run_chain(const auto&... arguments) {
    M::run_chain(arguments...);
  }
};

}  // namespace kmlp::detail
