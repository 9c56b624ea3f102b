#pragma once
#include <kmlp/core/error.hpp>
#include <kmlp/core/labels.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/core/weights.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace kmlp {

/// A column of the user's table: one feature, or one 0/1 feature for each of its categories.
struct Column {
  std::string name{};
  std::vector<std::string> categories{};  ///< Empty for a column of numbers.
  double filler = 0;  ///< For a missing cell: the mean, or the position of the commonest category.

  [[nodiscard]] Index width() const { return categories.empty() ? 1 : std::ssize(categories); }
  bool operator==(const Column&) const = default;

  static void fields(auto& self, auto&& visit) {
    visit("name", self.name);
    visit("categories", self.categories);
    visit("filler", self.filler);
  }
};

/// What the numbers of a `Dataset` stand for.
struct Schema {
  std::vector<Column> columns{};  ///< Empty when the features have no names.
  std::string target{};
  std::vector<std::string> labels{};       ///< Class `i` stands for `labels[i]`. Empty for numbers.
  std::map<int, std::string> spellings{};  ///< Of numeric classes written like "+1", "01" or "1.0".
  std::vector<std::string>
      file_columns{};   ///< All that the file had, for reading one without a header.
  int first_index = 1;  ///< Of the features in a LIBSVM file.

  [[nodiscard]] Index width() const {
    Index features = 0;
    for (const Column& column : columns) features += column.width();
    return features;
  }

  /// A predicted class as the data file spells it.
  [[nodiscard]] std::string label_text(int label) const {
    if (spellings.contains(label)) return spellings.at(label);
    return label >= 0 && label < std::ssize(labels) ? labels[label] : detail::concat(label);
  }

  bool operator==(const Schema&) const = default;

  static void fields(auto& self, auto&& visit) {
    visit("columns", self.columns);
    visit("target", self.target);
    visit("labels", self.labels);
    visit("spellings", self.spellings);
    visit("file_columns", self.file_columns);
    visit("first_index", self.first_index);
  }
};

template <class Features>
struct BasicDataset {
  Features features{};
  ColumnVector<double> targets{};  ///< Empty when the rows have none.
  SampleWeights weights{};
  Schema schema{};

  [[nodiscard]] Index rows() const { return features.rows(); }
};

using Dataset = BasicDataset<RowMatrix<double>>;
using SparseDataset = BasicDataset<SparseRowMatrix<double>>;

namespace detail {

inline void check_row(Index row, Index rows) {
  if (row < 0 || row >= rows)
    throw InvalidData("row ", row, " was asked for, but there are ", rows, " rows");
}

template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> take_rows(const MatrixView<Scalar>& matrix,
                                          std::span<const Index> rows) {
  RowMatrix<Scalar> taken(std::ssize(rows), matrix.cols());
  Scalar* out = taken.data();
  for (const Index row : rows) {
    check_row(row, matrix.rows());
    out = std::copy_n(matrix.row_data(row), matrix.cols(), out);
  }
  return taken;
}

template <class Scalar>
[[nodiscard]] FeatureView<Scalar> take_rows(const FeatureView<Scalar>& samples,
                                            std::span<const Index> rows) {
  if (!samples.is_sparse()) return FeatureView<Scalar>::owning(take_rows(samples.dense(), rows));
  for (const Index row : rows) check_row(row, samples.rows());
  return {samples.sparse().take(rows), false};
}

template <class Sample>
[[nodiscard]] std::vector<Sample> take_rows(const SampleView<Sample>& samples,
                                            std::span<const Index> rows) {
  std::vector<Sample> taken;
  taken.reserve(rows.size());
  for (const Index row : rows) taken.push_back(*samples.row_data(row));
  return taken;
}

void check_schema(const auto& data) {
  if (!data.schema.columns.empty() && data.schema.width() != data.features.cols()) {
    throw InvalidData("the schema describes ", data.schema.width(), " features, but the data has ",
                      data.features.cols());
  }
}

/// For each feature of the column `wanted`, the feature of `schema` that means the same, or -1.
[[nodiscard]] inline std::vector<Index> matching_features(const Column& wanted,
                                                          const Schema& schema) {
  Index first = 0;
  for (const Column& column : schema.columns) {
    if (column.name != wanted.name) {
      first += column.width();
      continue;
    }
    if (column.categories.empty() != wanted.categories.empty()) {
      throw InvalidData("column ", in_quotes(wanted.name), " must hold ",
                        wanted.categories.empty() ? "numbers" : "categories", ", as in training");
    }
    if (wanted.categories.empty()) return {first};
    std::vector<Index> features;
    for (const std::string& category : wanted.categories) {
      const Index position = position_of(column.categories, category);
      features.push_back(position < 0 ? -1 : first + position);
    }
    return features;
  }
  throw InvalidData("the data lacks the column ", in_quotes(wanted.name));
}

/// The features of `data` in the order and coding of `schema`.
[[nodiscard]] inline RowMatrix<double> conformed_features(const Dataset& data,
                                                          const Schema& schema) {
  check_schema(data);
  if (schema.columns.empty() || data.schema.columns.empty()) return data.features;
  std::vector<Index> sources;
  for (const Column& column : schema.columns) {
    for (const Index source : matching_features(column, data.schema)) sources.push_back(source);
  }
  RowMatrix<double> features(data.rows(), std::ssize(sources));
  double* out = features.data();
  for (Index row = 0; row < data.rows(); ++row) {
    for (const Index source : sources) *out++ = source < 0 ? 0.0 : data.features(row, source);
  }
  return features;
}

/// Sparse columns cannot be matched by name, so any names must agree.
template <class Scalar>
[[nodiscard]] const SparseRowMatrix<Scalar>& conformed_features(
    const BasicDataset<SparseRowMatrix<Scalar>>& data, const Schema& schema) {
  if (!schema.columns.empty() && !data.schema.columns.empty() &&
      schema.columns != data.schema.columns)
    throw InvalidData("the columns of sparse data must be those of training, in the same order");
  return data.features;
}

/// Recodes the targets of `data` by their text, and gives it the labels of `schema`.
inline void conform_labels(Dataset& data, const Schema& schema) {
  std::vector<std::string> labels = schema.labels;
  if (data.targets.size() > 0 && !(labels.empty() && data.schema.labels.empty())) {
    if (labels.empty()) throw InvalidData("the target must hold numbers, as in training");
    std::map<int, Index> codes;
    Index row = 0;
    for (const int label : to_labels(data.targets)) {
      const auto [code, is_new] = codes.emplace(label, 0);
      if (is_new) {
        const std::string text = data.schema.label_text(label);
        if (position_of(labels, text) < 0) labels.push_back(text);
        code->second = position_of(labels, text);
      }
      data.targets[row++] = static_cast<double>(code->second);
    }
  }
  data.schema.labels = std::move(labels);
  data.schema.spellings = schema.spellings;
}

}  // namespace detail

/// The given rows of `data`, in the given order.
template <class Features>
[[nodiscard]] BasicDataset<Features> subset(const BasicDataset<Features>& data,
                                            std::span<const Index> rows) {
  BasicDataset<Features> part{.schema = data.schema};
  if constexpr (detail::EigenSparse<Features>) {
    for (const Index row : rows) detail::check_row(row, data.rows());
    part.features =
        detail::SparseRows<double>::of(data.features).take(rows).template to_eigen<Features>();
  } else {
    part.features = detail::take_rows(MatrixView<double>(data.features), rows);
  }

  if (data.targets.size() > 0) {
    part.targets = detail::take_rows(MatrixView<double>(data.targets), rows);
  }
  data.weights.validate(data.rows());
  part.weights = data.weights.subset(rows);
  return part;
}

/// `data` coded as `schema` says, so that two files that were read apart agree. Columns, categories
/// and labels are matched by their text. A category that `schema` lacks becomes all zeros, and a
/// label that it lacks becomes a new class after its own.
[[nodiscard]] inline Dataset conform(const Dataset& data, const Schema& schema) {
  Dataset result{detail::conformed_features(data, schema), data.targets, data.weights, schema};
  result.schema.labels = data.schema.labels;
  result.schema.spellings = data.schema.spellings;
  detail::conform_labels(result, schema);
  return result;
}

/// Classification if the targets are text, or whole numbers that come again: at most 20 different
/// ones, or at most 100 that are about equally common.
template <class Features>
[[nodiscard]] Task guess_task(const BasicDataset<Features>& data) {
  if (data.targets.size() == 0) throw InvalidData("the data has no target to learn");
  if (!data.schema.labels.empty()) return Task::classification;
  std::map<double, Index> counts;
  for (const double target : std::span(data.targets.data(), data.targets.size())) {
    if (!detail::is_label(target) || counts.size() > 100) return Task::regression;
    ++counts[target];
  }
  const auto [rarest, commonest] = std::minmax_element(
      counts.begin(), counts.end(), [](auto& a, auto& b) { return a.second < b.second; });
  const Index kinds = std::ssize(counts);
  const bool is_few = kinds <= 2 || (kinds <= 20 && 2 * kinds <= data.rows());
  const bool is_even =
      kinds <= 100 && rarest->second >= 10 && commonest->second <= 2 * rarest->second;
  return is_few || is_even ? Task::classification : Task::regression;
}

}  // namespace kmlp
