#pragma once
#include <kmlp/core/error.hpp>
#include <kmlp/core/types.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/detail/util/labels.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kmlp {
namespace detail {

/// For a field that a model file has only if it is not empty.
void visit_unless_empty(auto& visit, std::string_view name, auto& field) {
  if constexpr (requires { visit.has(name); }) {
    if (visit.has(name)) visit(name, field);
  } else {
    if (!field.empty()) visit(name, field);
  }
}

[[nodiscard]] RowMatrix<double> side_by_side(const ColumnVector<double>& first,
                                             const RowMatrix<double>& more);

}  // namespace detail

/// A column of the user's table: one feature, or one 0/1 feature for each of its categories.
struct Column {
  std::string name{};                     ///< As in the file's header.
  std::vector<std::string> categories{};  ///< Empty for a column of numbers.
  double filler = 0;  ///< For a missing cell: the mean, or the position of the commonest category.

  /// The number of its features.
  [[nodiscard]] Index width() const { return categories.empty() ? 1 : std::ssize(categories); }
  /// Compares all members.
  bool operator==(const Column&) const = default;

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("name", self.name);
    visit("categories", self.categories);
    visit("filler", self.filler);
  }
};

/// What the numbers of a `Dataset` stand for.
struct Schema {
  std::vector<Column> columns{};           ///< Empty when the features have no names.
  std::string target{};                    ///< The name of the target's column.
  std::vector<std::string> labels{};       ///< Class `i` stands for `labels[i]`. Empty for numbers.
  std::map<int, std::string> spellings{};  ///< Of numeric classes written like "+1", "01" or "1.0".
  std::vector<std::string>
      file_columns{};             ///< All that the file had, for reading one without a header.
  int first_index = 1;            ///< Of the features in a LIBSVM file.
  std::optional<int> positive{};  ///< The class of interest, which the command's metrics are about.
  std::vector<std::string> more_targets{};  ///< The names of the targets after the first.
  std::string text{};                       ///< The name of the column of `texts`.

  /// The number of features that the columns make.
  [[nodiscard]] Index width() const {
    Index features = 0;
    for (const Column& column : columns) features += column.width();
    return features;
  }

  /// A predicted class as the data file spells it.
  [[nodiscard]] std::string label_text(int label) const;

  /// Compares all members.
  bool operator==(const Schema&) const = default;

  /// Lists the members by name, for files and searches.
  static void fields(auto& self, auto&& visit) {
    visit("columns", self.columns);
    visit("target", self.target);
    visit("labels", self.labels);
    visit("spellings", self.spellings);
    visit("file_columns", self.file_columns);
    visit("first_index", self.first_index);
    visit("positive", self.positive);
    detail::visit_unless_empty(visit, "more_targets", self.more_targets);
    detail::visit_unless_empty(visit, "text", self.text);
  }
};

/// Rows of features with their targets, and what they stand for.
template <class Features>
struct BasicDataset {
  Features features{};             ///< A row for each sample.
  ColumnVector<double> targets{};  ///< Empty when the rows have none.
  SampleWeights weights{};         ///< One for each row, or none.
  Schema schema{};                 ///< The names of the columns and of the classes.
  /// A number for each row, or none. Folds keep the rows with the same number together.
  std::vector<double> groups{};
  /// The targets after the first, for a model with several outputs or the second view of a CCA.
  RowMatrix<double> more_targets{};
  /// A text for each row, if `CsvOptions::text` asked for them. They are the samples of a kernel on
  /// strings.
  std::vector<std::string> texts{};

  /// The number of samples.
  [[nodiscard]] Index rows() const { return features.rows(); }

  /// A column for each target.
  [[nodiscard]] RowMatrix<double> all_targets() const {
    return detail::side_by_side(targets, more_targets);
  }
};

/// A data set of dense rows.
using Dataset = BasicDataset<RowMatrix<double>>;
/// A data set of sparse rows.
using SparseDataset = BasicDataset<SparseRowMatrix<double>>;

namespace detail {

/// A model's `Samples` as one of the library's views. A user's model may take a plain Eigen matrix.
template <class Samples>
[[nodiscard]] decltype(auto) view_of(const Samples& samples) {
  if constexpr (EigenDense<Samples>) {
    return MatrixView<typename Samples::Scalar>(samples);
  } else {
    return samples;
  }
}

[[nodiscard]] RowMatrix<double> copy_of(const MatrixView<double>& values);
[[nodiscard]] RowMatrix<double> filled_matrix(Index rows, Index cols, double value);

/// Throws `InvalidData` unless there is no group at all, or one for each row.
void check_groups(const std::vector<double>& groups, Index rows);

/// The groups of the given rows, or none if there are none.
[[nodiscard]] std::vector<double> groups_of(const std::vector<double>& groups,
                                            std::span<const Index> rows);

[[nodiscard]] std::vector<std::string> texts_of(const std::vector<std::string>& texts,
                                                std::span<const Index> rows);

template <class Scalar>
[[nodiscard]] RowMatrix<Scalar> take_rows(const MatrixView<Scalar>& matrix,
                                          std::span<const Index> rows);

template <class Scalar>
[[nodiscard]] FeatureView<Scalar> take_rows(const FeatureView<Scalar>& samples,
                                            std::span<const Index> rows);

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

/// The features of `data` in the order and coding of `schema`.
[[nodiscard]] RowMatrix<double> conformed_features(const Dataset& data, const Schema& schema);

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
void conform_labels(Dataset& data, const Schema& schema);

/// `guess_task` for targets that are numbers.
[[nodiscard]] Task task_of_numbers(const ColumnVector<double>& targets, Index rows);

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
  if (data.more_targets.size() > 0)
    part.more_targets = detail::take_rows(MatrixView<double>(data.more_targets), rows);
  if (!data.texts.empty()) part.texts = detail::texts_of(data.texts, rows);
  data.weights.validate(data.rows());
  part.weights = data.weights.subset(rows);
  detail::check_groups(data.groups, data.rows());
  part.groups = detail::groups_of(data.groups, rows);
  return part;
}

/// `data` coded as `schema` says, so that two files that were read apart agree. Columns, categories
/// and labels are matched by their text. A category that `schema` lacks becomes all zeros, and a
/// label that it lacks becomes a new class after its own.
[[nodiscard]] Dataset conform(const Dataset& data, const Schema& schema);

/// Classification if the targets are text, or whole numbers that come again: at most 20 different
/// ones, or at most 100 that are about equally common.
template <class Features>
[[nodiscard]] Task guess_task(const BasicDataset<Features>& data) {
  if (data.targets.size() == 0) throw InvalidData("the data has no target to learn");
  if (!data.schema.labels.empty()) return Task::classification;
  if (data.more_targets.size() > 0) return Task::regression;
  return detail::task_of_numbers(data.targets, data.rows());
}

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/core/dataset.ipp>
#endif
