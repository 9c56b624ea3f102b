#pragma once
#include <filesystem>
#include <kmlp/io/detail/c/header.hpp>
#include <kmlp/io/files.hpp>
#include <ostream>
#include <string>

namespace kmlp {

/// Writes a fitted model as one C99 header, which needs no heap, no files and nothing but
/// `<math.h>`. The scalers and the target's units are inside it. For "pump.h" it defines
///
///     int pump_predict(const pump_real* features, pump_real* outputs);
///
/// The header's own comments explain that function. The names come from the file's name, in which
/// each run of characters that C does not allow becomes an underscore.
///
/// It takes the networks, the support vector machines, the ridge, Nystroem and Fisher models,
/// kernel PCA, feature machines, the mean of a Gaussian process, and pipelines, ensembles and
/// wrappers of these, with built-in kernels on numbers. Throws `InvalidParameter` for anything
/// else, and `FileError` if the file cannot be written.
void export_c(const auto& model, const std::filesystem::path& path) {
  const std::string name = detail::c_name_for(path.stem().string());
  replace_file(path, detail::c_header_text(detail::state_of(model), name));
}

/// The same to a stream. `name` begins all the names in the header.
void export_c(const auto& model, std::ostream& stream, const std::string& name) {
  detail::write_all(stream,
                    detail::c_header_text(detail::state_of(model), detail::c_name_for(name)));
}

}  // namespace kmlp
