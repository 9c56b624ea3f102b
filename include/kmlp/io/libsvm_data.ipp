#pragma once
#include <kmlp/io/detail/encoding.hpp>
#include <kmlp/io/detail/libsvm/table.hpp>
#include <kmlp/io/libsvm_data.hpp>

namespace kmlp {

KMLP_INLINE Dataset read_libsvm(const std::filesystem::path& path, const LibsvmOptions& options) {
  const detail::LibsvmTable table(detail::read_text(path).view(), options, path.string());
  return table.to_dense(path.string());
}

KMLP_INLINE Dataset read_libsvm(std::istream& stream, const LibsvmOptions& options) {
  const std::string source = "the LIBSVM input";
  const detail::LibsvmTable table(detail::read_text(stream, source).view(), options, source);
  return table.to_dense(source);
}

KMLP_INLINE SparseDataset read_sparse_libsvm(const std::filesystem::path& path,
                                             const LibsvmOptions& options) {
  const detail::LibsvmTable table(detail::read_text(path).view(), options, path.string());
  return table.to_sparse();
}

KMLP_INLINE SparseDataset read_sparse_libsvm(std::istream& stream, const LibsvmOptions& options) {
  const std::string source = "the LIBSVM input";
  const detail::LibsvmTable table(detail::read_text(stream, source).view(), options, source);
  return table.to_sparse();
}

KMLP_INLINE std::string detail::format_libsvm(const SparseRows<double>& features,
                                              const VectorView<double>& targets,
                                              const SampleWeights& weights, const Schema& schema) {
  check_finite("X", FeatureView<double>(features, /*may_be_dense*/ false));
  check_targets<double>(targets, features.rows());
  if (!weights.empty()) throw InvalidData("LIBSVM's data format cannot hold sample weights");
  if (!schema.labels.empty()) {
    throw InvalidData("LIBSVM's data format cannot hold text labels; ",
                      "clear schema.labels to write the class numbers");
  }
  std::string text;
  for (Index row = 0; row < features.rows(); ++row) {
    text += plain_number(targets[row]);
    append_features(text, features[row], schema.first_index);
    text += '\n';
  }
  return text;
}

}  // namespace kmlp
