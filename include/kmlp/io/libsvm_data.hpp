#pragma once
#include <filesystem>
#include <iosfwd>
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/files.hpp>
#include <optional>
#include <string>

namespace kmlp {

/// The options of `read_libsvm` and `read_sparse_libsvm`.
struct LibsvmOptions {
  /// The width, which the format does not store: give a test file that of its training file.
  /// Unset: the largest index in the file.
  std::optional<Index> features{};
  int first_index = 1;  ///< 1, or 0 for a file that counts from 0.

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (features) require_at_least("features", static_cast<double>(*features), 1);
    if (first_index != 0 && first_index != 1) throw InvalidParameter("first_index must be 0 or 1");
  }
};

/// Reads lines of "label index:value ...". Blank lines, comments and qid are passed over.
[[nodiscard]] Dataset read_libsvm(const std::filesystem::path& path,
                                  const LibsvmOptions& options = {});
/// The same from a stream.
[[nodiscard]] Dataset read_libsvm(std::istream& stream, const LibsvmOptions& options = {});

/// The same, in memory that follows the nonzeros.
[[nodiscard]] SparseDataset read_sparse_libsvm(const std::filesystem::path& path,
                                               const LibsvmOptions& options = {});
/// The same from a stream.
[[nodiscard]] SparseDataset read_sparse_libsvm(std::istream& stream,
                                               const LibsvmOptions& options = {});

namespace detail {
[[nodiscard]] std::string format_libsvm(const SparseRows<double>& features,
                                        const VectorView<double>& targets,
                                        const SampleWeights& weights, const Schema& schema);
}  // namespace detail

/// Writes every digit of the numbers, with indices from `data.schema.first_index`. The format holds
/// neither weights nor labels of text.
template <class Features>
void write_libsvm(const BasicDataset<Features>& data, const std::filesystem::path& path) {
  replace_file(path, detail::format_libsvm(detail::SparseRows<double>::of(data.features),
                                           data.all_targets(), data.weights, data.schema));
}

/// The same to a stream.
template <class Features>
void write_libsvm(const BasicDataset<Features>& data, std::ostream& stream) {
  detail::write_all(stream, detail::format_libsvm(detail::SparseRows<double>::of(data.features),
                                                  data.all_targets(), data.weights, data.schema));
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/libsvm_data.ipp>
#endif
