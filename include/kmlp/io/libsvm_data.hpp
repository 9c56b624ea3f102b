#pragma once
#include <filesystem>
#include <istream>
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/files.hpp>
#include <kmlp/io/libsvm_lines.hpp>
#include <optional>
#include <ostream>
#include <string>

namespace kmlp {

struct LibsvmOptions {
  /// The width, which the format does not store: give a test file that of its training file.
  /// Unset: the largest index in the file.
  std::optional<Index> features{};
  int first_index = 1;  ///< 1, or 0 for a file that counts from 0.

  void validate() const {
    if (features) require_at_least("features", static_cast<double>(*features), 1);
    if (first_index != 0 && first_index != 1) throw InvalidParameter("first_index must be 0 or 1");
  }
};

namespace detail {

/// `Data` is `Dataset` or `SparseDataset`.
template <class Data>
[[nodiscard]] Data parse_libsvm(std::string_view text, const LibsvmOptions& options,
                                const std::string& source, Index first_line = 1) {
  options.validate();
  WordLines lines(text, source, first_line);
  SparseRows<double> rows;
  std::vector<double> targets;
  LabelSpellings spellings;
  while (lines.next_line()) {
    const std::string_view label = lines.peek();
    spellings.note(targets.emplace_back(lines.number("the label")), label);
    if (lines.peek().starts_with("qid:")) lines.word();
    lines.read_features(rows, options.first_index);
    if (options.features && rows.width > *options.features) {
      lines.fail("index ", rows.width - 1 + options.first_index, " lies beyond the ",
                 *options.features, " features that were asked for");
    }
  }
  if (targets.empty()) throw FileError(source, " has no rows");
  rows.width = options.features.value_or(rows.width);
  Data data{.targets = VectorView<double>(targets).vector(),
            .schema = {.spellings = spellings.take(), .first_index = options.first_index}};
  if constexpr (std::same_as<Data, SparseDataset>) {
    data.features = rows.to_eigen<decltype(data.features)>();
  } else {
    if (rows.width > max_dense_features)
      throw FileError(source, " has ", rows.width, " features, above the limit of ",
                      max_dense_features, " for dense data");
    data.features = rows.dense("read " + source +
                               " with read_sparse_libsvm, or check its largest feature index");
  }
  return data;
}

[[nodiscard]] std::string format_libsvm(const auto& data) {
  const FeatureView<double> features(SparseRows<double>::of(data.features), false);
  check_finite("X", features);
  check_targets<double>(data.targets, data.rows());
  if (!data.weights.empty()) throw InvalidData("LIBSVM's data format cannot hold sample weights");
  if (!data.schema.labels.empty()) {
    throw InvalidData(
        "LIBSVM's data format cannot hold text labels; clear schema.labels to write "
        "the class numbers");
  }
  std::string text;
  for (Index row = 0; row < data.rows(); ++row) {
    text += plain_number(data.targets[row]);
    append_features(text, features.sparse()[row], 1);
    text += '\n';
  }
  return text;
}

}  // namespace detail

/// Reads lines of "label index:value ...". Blank lines, comments and qid are passed over.
[[nodiscard]] inline Dataset read_libsvm(const std::filesystem::path& path,
                                         const LibsvmOptions& options = {}) {
  return detail::parse_libsvm<Dataset>(detail::read_text(path), options, path.string());
}

[[nodiscard]] inline Dataset read_libsvm(std::istream& stream, const LibsvmOptions& options = {}) {
  const std::string source = "the LIBSVM input";
  return detail::parse_libsvm<Dataset>(detail::read_text(stream, source), options, source);
}

/// The same, in memory that follows the nonzeros.
[[nodiscard]] inline SparseDataset read_sparse_libsvm(const std::filesystem::path& path,
                                                      const LibsvmOptions& options = {}) {
  return detail::parse_libsvm<SparseDataset>(detail::read_text(path), options, path.string());
}

[[nodiscard]] inline SparseDataset read_sparse_libsvm(std::istream& stream,
                                                      const LibsvmOptions& options = {}) {
  const std::string source = "the LIBSVM input";
  return detail::parse_libsvm<SparseDataset>(detail::read_text(stream, source), options, source);
}

template <class Features>
void write_libsvm(const BasicDataset<Features>& data, const std::filesystem::path& path) {
  replace_file(path, detail::format_libsvm(data));
}

template <class Features>
void write_libsvm(const BasicDataset<Features>& data, std::ostream& stream) {
  detail::write_all(stream, detail::format_libsvm(data));
}

}  // namespace kmlp
