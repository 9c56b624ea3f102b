#pragma once
#include <kmlp/detail/model/state.hpp>
#include <string>
#include <string_view>

/// Writes a model as a C header. It works on the model's named arrays, which are the one view that
/// a typed model and an `AnyModel` share, so that it is compiled once for all types.
///
/// Start with `c_header_text` in header.ipp, which writes the public part of the header.
/// `CModelWriter` in models.hpp turns the model into a chain of C functions, the stages, and
/// `CSource` in source.hpp collects their text and explains the `@` and `$` in the pieces of C.
namespace kmlp::detail {

/// `text` as a C identifier: each run of characters other than ASCII letters and digits becomes one
/// underscore. Throws `InvalidParameter` unless it begins with an ASCII letter.
[[nodiscard]] inline std::string c_name_for(std::string_view text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (text.empty() || !is_letter(text[0])) {
    throw InvalidParameter("the names in a C header begin with its own name, so ", in_quotes(text),
                           " must begin with a letter from a to z");
  }
  std::string name;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c)) {
      name += c;
    } else if (name.back() != '_') {
      name += '_';
    }
  }
  // Each generated name adds an underscore, and C++ reserves names that have two in a row.
  if (name.back() == '_') name.pop_back();
  return name;
}

/// The whole header for the saved model `state`, with `name` as the prefix of its identifiers.
/// `Arrays` is `State`: this is a template so that it is compiled only where it is used.
template <class Arrays>
[[nodiscard]] std::string c_header_text(const Arrays& state, const std::string& name);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/io/detail/c/header.ipp>
#endif
