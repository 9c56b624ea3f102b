#pragma once
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/detail/libsvm/lines.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kmlp::detail {

/// The rows of a data file in LIBSVM's format.
struct LibsvmTable {
  /// `text` starts on line `first_line` of `source`. `options` is a `LibsvmOptions`.
  LibsvmTable(std::string_view text, const auto& options, const std::string& source,
              Index first_line = 1) {
    options.validate();
    WordLines lines(text, source, first_line);
    LabelSpellings spellings;
    while (lines.next_line()) {
      const std::string_view label = lines.peek();
      targets.push_back(lines.number("the label"));
      spellings.note(targets.back(), label);
      if (lines.peek().starts_with("qid:")) lines.word();
      lines.read_features(features, options.first_index);
      if (options.features && features.width > *options.features) {
        lines.fail("index ", features.width - 1 + options.first_index, " lies beyond the ",
                   *options.features, " features that were asked for");
      }
    }
    if (targets.empty()) throw FileError(source, " has no rows");
    features.width = options.features.value_or(features.width);
    schema.spellings = spellings.take();
    schema.first_index = options.first_index;
  }

  [[nodiscard]] Dataset to_dense(const std::string& source) const {
    check_dense_width(features.width, schema.first_index, source);
    return {features.dense("read " + source +
                           " with read_sparse_libsvm, or check its largest feature index"),
            targets_of(0, features.rows()),
            {},
            schema};
  }

  [[nodiscard]] SparseDataset to_sparse() const {
    return {
        features.to_eigen<SparseRowMatrix<double>>(), targets_of(0, features.rows()), {}, schema};
  }

  [[nodiscard]] ColumnVector<double> targets_of(Index first, Index count) const {
    ColumnVector<double> part(count);
    for (Index i = 0; i < count; ++i) part[i] = targets[first + i];
    return part;
  }

  SparseRows<double> features;
  std::vector<double> targets;
  Schema schema;
};

}  // namespace kmlp::detail
