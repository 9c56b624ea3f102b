#pragma once
#include <filesystem>
#include <kmlp/io/detail/archive/archive.hpp>
#include <kmlp/io/files.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace kmlp {

/// What to change in a model as it is loaded.
struct LoadOptions {
  std::optional<int> threads{};  ///< Replaces the option `threads` that was saved.
  /// Makes `SVC` and `NuSVC` predict the class with the most votes even if they have probabilities,
  /// as `svm-predict` does without `-b 1`.
  bool vote = false;
};

namespace detail {

/// Decodes the bytes of a model file, and applies the options to its state.
[[nodiscard]] State decode_model(std::string_view bytes, const LoadOptions& options);

/// Whatever is wrong with a model that is being loaded is a fault
/// of the file named `source`.
[[noreturn]] void blame_file(const std::string& source, const Error& error);

/// Returns the model that `make` builds from the content of the file `source`.
[[nodiscard]] auto load_from(const std::string& source, const LoadOptions& options,
                             const auto& make) {
  require_at_least("threads", options.threads.value_or(0), 0);
  try {
    return make();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    blame_file(source, error);
  }
}

}  // namespace detail

/// The content of the model's file.
[[nodiscard]] std::string to_bytes(const auto& model) {
  return detail::encode_archive(detail::state_of(model));
}

/// Saves a fitted model, pipeline or scaler. If it fails or is killed, the old file stays whole.
void save(const auto& model, const std::filesystem::path& path) {
  replace_file(path, to_bytes(model));
}

/// The stream must be binary.
void save(const auto& model, std::ostream& stream) { detail::write_all(stream, to_bytes(model)); }

/// The model that `to_bytes` gave. Throws `FileError` if it is damaged, or of another type.
template <class M>
[[nodiscard]] M from_bytes(std::string_view bytes, const LoadOptions& options = {}) {
  return detail::load_from("the model's bytes", options, [&] {
    return detail::from_state<M>(detail::decode_model(bytes, options));
  });
}

/// `M` is the type that was saved, that type with `AnyKernel` or `AnyScaler`, or `AnyModel`.
template <class M>
[[nodiscard]] M load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  const std::string bytes = detail::read_file(path);
  return detail::load_from(path.string(), options, [&] {
    return detail::from_state<M>(detail::decode_model(bytes, options));
  });
}

/// Leaves the stream just after the model.
template <class M>
[[nodiscard]] M load(std::istream& stream, const LoadOptions& options = {}) {
  return detail::load_from("the model's stream", options, [&] {
    return detail::from_state<M>(detail::decode_model(detail::read_archive(stream), options));
  });
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/model_file.ipp>
#endif
