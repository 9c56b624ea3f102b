#pragma once
#include <filesystem>
#include <kmlp/io/archive.hpp>
#include <kmlp/io/files.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace kmlp {

struct LoadOptions {
  std::optional<int> threads{};  ///< Replaces the option `threads` that was saved.
};

namespace detail {

/// Whatever is wrong with the state that `read` returns is a fault of the file named `source`.
template <class M>
[[nodiscard]] M load_from(const std::string& source, const LoadOptions& options, const auto& read) {
  require_at_least("threads", options.threads.value_or(0), 0);
  try {
    State state = read();
    for (auto& [path, array] : state) {
      if (options.threads && path.ends_with(".options.threads"))
        array.items = std::vector<std::int64_t>{*options.threads};
    }
    return from_state<M>(state);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    throw FileError(message.starts_with(source) ? "" : source + ": ", message);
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

template <class M>
[[nodiscard]] M from_bytes(std::string_view bytes, const LoadOptions& options = {}) {
  return detail::load_from<M>("the model's bytes", options,
                              [&] { return detail::decode_archive(bytes); });
}

/// `M` is the type that was saved, that type with `AnyKernel` or `AnyScaler`, or `AnyModel`.
template <class M>
[[nodiscard]] M load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  const std::string bytes = detail::read_file(path);
  return detail::load_from<M>(path.string(), options,
                              [&] { return detail::decode_archive(bytes); });
}

/// Leaves the stream just after the model.
template <class M>
[[nodiscard]] M load(std::istream& stream, const LoadOptions& options = {}) {
  return detail::load_from<M>("the model's stream", options,
                              [&] { return detail::decode_archive(detail::read_archive(stream)); });
}

}  // namespace kmlp
