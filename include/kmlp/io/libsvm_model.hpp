#pragma once
#include <filesystem>
#include <kmlp/io/any_model.hpp>
#include <kmlp/io/detail/libsvm/export.hpp>
#include <kmlp/io/detail/libsvm/format.hpp>
#include <kmlp/io/detail/libsvm/import.hpp>
#include <kmlp/io/model_file.hpp>

/// Models to and from LIBSVM's files. An imported model keeps the file's order of classes for pairs
/// and ties, and takes samples of any width. Its `schema().first_index` is 0 if the file uses that
/// index, and an exported model counts its features as its training file did.
namespace kmlp {

/// Opens a model of `svm-train`, as `AnyModel` or as the machine that it is: `SVC<RBF>`, say.
template <class M = AnyModel>
[[nodiscard]] M import_libsvm(const std::filesystem::path& model, const LoadOptions& options = {}) {
  const auto parsed = detail::parse_libsvm_model(model);
  return detail::load_from(model.string(), options,
                           [&] { return detail::import_as<M>(parsed, nullptr, options); });
}

/// The same from a stream.
template <class M = AnyModel>
[[nodiscard]] M import_libsvm(std::istream& model, const LoadOptions& options = {}) {
  const std::string source = "the LIBSVM model";
  const auto parsed = detail::parse_libsvm_model(model, source);
  return detail::load_from(source, options,
                           [&] { return detail::import_as<M>(parsed, nullptr, options); });
}

/// The same behind the scaling of `svm-scale -s`: a `Pipeline<MinMaxScaler, ...>` that takes raw
/// features, and predicts in the target's raw units.
template <class M = AnyModel>
[[nodiscard]] M import_libsvm(const std::filesystem::path& model,
                              const std::filesystem::path& range, const LoadOptions& options = {}) {
  auto parsed = detail::parse_libsvm_model(model);
  const auto scaling = detail::parse_libsvm_range(range);
  detail::match_first_index(parsed, scaling);
  return detail::load_from(model.string(), options,
                           [&] { return detail::import_as<M>(parsed, &scaling, options); });
}

/// Writes a support vector machine for `svm-predict`. For a pipeline, `range` gets the scaling of
/// the features for `svm-scale -r`, and that of the target is folded into the coefficients.
void export_libsvm(const auto& model, const std::filesystem::path& path,
                   const std::filesystem::path& range = {}) {
  const detail::LibsvmText text = detail::libsvm_text(detail::state_of(model), !range.empty());
  if (!range.empty()) replace_file(range, text.range);
  replace_file(path, text.model);
}

/// The same to a stream, for a model without a scaler.
void export_libsvm(const auto& model, std::ostream& stream) {
  detail::write_all(stream, detail::libsvm_text(detail::state_of(model), false).model);
}

/// The feature scaling in a range file of `svm-scale`.
[[nodiscard]] inline MinMaxScaler read_libsvm_range(const std::filesystem::path& path) {
  return detail::import_scaler(detail::parse_libsvm_range(path));
}

/// Takes a fitted scaler. Throws `InvalidParameter` for one that ranks or clips, since the file
/// holds only linear maps.
void write_libsvm_range(const auto& scaler, const std::filesystem::path& path) {
  if constexpr (detail::IsScaler<std::remove_cvref_t<decltype(scaler)>>) {
    if (!detail::ColumnMaps::of(scaler).curves().empty())
      throw InvalidParameter(
          "a range file cannot hold a scaler that ranks or clips; use a MinMaxScaler or a "
          "StandardScaler");
  }
  replace_file(path, detail::format_libsvm_range({.features = scaler.columns()}));
}

}  // namespace kmlp
