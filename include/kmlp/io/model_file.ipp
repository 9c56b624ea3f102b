#pragma once
#include <kmlp/io/model_file.hpp>

namespace kmlp::detail {

KMLP_INLINE State decode_model(std::string_view bytes, const LoadOptions& options) {
  State state = decode_archive(bytes);
  constexpr std::string_view order = ".voting.order";
  for (auto& [path, array] : state) {
    if (options.threads && path.ends_with(".options.threads"))
      array.items = std::vector<std::int64_t>{*options.threads};
    if (options.vote && path.ends_with(order))
      StateWriter(state, path.substr(0, path.size() - order.size()))("voting.by_vote", true);
  }
  return state;
}

KMLP_INLINE void blame_file(const std::string& source, const Error& error) {
  const std::string_view message = error.what();
  throw FileError(message.starts_with(source) ? "" : source + ": ", message);
}

}  // namespace kmlp::detail
