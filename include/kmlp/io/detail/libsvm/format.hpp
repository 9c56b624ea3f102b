#pragma once
#include <filesystem>
#include <iosfwd>
#include <kmlp/detail/util/sparse_rows.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The text of LIBSVM's model and range files.
namespace kmlp::detail {

struct LibsvmModel {
  std::string type{};
  std::string kernel{};
  /// The other lines of the header, by key.
  std::map<std::string, std::vector<double>> header{};
  RowMatrix<double> coefficients{};
  /// With a precomputed kernel, the only value of each is its serial number.
  SparseRows<double> vectors{};
  /// The index that the file gives to the first column of `vectors`.
  int first_index = 1;

  [[nodiscard]] bool is_classifier() const { return type.ends_with("_svc"); }
  /// The first number of a line that the header has.
  [[nodiscard]] Index count(const std::string& key) const;
  /// The numbers of a line of the header; none if it lacks the line.
  [[nodiscard]] std::vector<double> line(const std::string& key) const;
};

struct LibsvmRange {
  double lower = -1;
  double upper = 1;
  /// A feature that the file leaves out has an infinite unit, and so becomes 0.
  std::vector<ColumnScale> features{};
  std::optional<ColumnScale> target{};
  int first_index = 1;  ///< The index that the file gives to the first of `features`.
};

/// The lines of the header that hold the parameters of a kernel. kmlp has the same names for them.
[[nodiscard]] std::vector<std::string> libsvm_kernel_keys(const std::string& kernel);

/// Translate the name of a machine or kernel. The second throws if LIBSVM has no such thing.
[[nodiscard]] std::string from_libsvm_name(std::string_view name);
[[nodiscard]] std::string to_libsvm_name(std::string_view name);

/// `source` names the text in messages.
[[nodiscard]] LibsvmModel parse_libsvm_model(std::string_view text, const std::string& source);
[[nodiscard]] LibsvmModel parse_libsvm_model(std::istream& stream, const std::string& source);
[[nodiscard]] LibsvmModel parse_libsvm_model(const std::filesystem::path& path);
[[nodiscard]] LibsvmRange parse_libsvm_range(std::string_view text, const std::string& source);
[[nodiscard]] LibsvmRange parse_libsvm_range(const std::filesystem::path& path);

/// Makes `model` count its features as `range` does.
void match_first_index(LibsvmModel& model, const LibsvmRange& range);

[[nodiscard]] std::string format_libsvm_model(const LibsvmModel& model);
[[nodiscard]] std::string format_libsvm_range(const LibsvmRange& range);

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/io/detail/libsvm/format.ipp>
#endif
