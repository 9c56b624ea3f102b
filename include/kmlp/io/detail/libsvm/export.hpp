#pragma once
#include <kmlp/detail/model/state.hpp>
#include <string>

/// Writes a model in LIBSVM's format. It works on the model's named arrays, which are the one view
/// that a typed model and an `AnyModel` share, so that it is compiled once for all types.
namespace kmlp::detail {

struct LibsvmText {
  std::string model;
  std::string range;
};

/// `Arrays` is `State`: this is a template so that it is compiled only where it is used.
template <class Arrays>
[[nodiscard]] LibsvmText libsvm_text(const Arrays& state, bool has_range_file);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/io/detail/libsvm/export.ipp>
#endif
