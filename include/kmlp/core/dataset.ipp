#pragma once
#include <algorithm>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/dates.hpp>

namespace kmlp::detail {

KMLP_INLINE RowMatrix<double> copy_of(const MatrixView<double>& values) {
  RowMatrix<double> copy(values.rows(), values.cols());
  std::copy_n(values.data(), values.size(), copy.data());
  return copy;
}

KMLP_INLINE RowMatrix<double> side_by_side(const ColumnVector<double>& first,
                                           const RowMatrix<double>& more) {
  if (more.cols() > 0 && more.rows() != first.size())
    throw InvalidData("targets has ", first.size(), " rows, but more_targets has ", more.rows());
  RowMatrix<double> all(first.size(), 1 + more.cols());
  for (Index row = 0; row < all.rows(); ++row) {
    all(row, 0) = first[row];
    for (Index col = 0; col < more.cols(); ++col) all(row, 1 + col) = more(row, col);
  }
  return all;
}

KMLP_INLINE std::vector<std::string> texts_of(const std::vector<std::string>& texts,
                                              std::span<const Index> rows) {
  std::vector<std::string> taken;
  for (const Index row : rows) {
    check_row(row, std::ssize(texts));
    taken.push_back(texts[row]);
  }
  return taken;
}

KMLP_INLINE RowMatrix<double> filled_matrix(Index rows, Index cols, double value) {
  RowMatrix<double> matrix(rows, cols);
  std::fill_n(matrix.data(), matrix.size(), value);
  return matrix;
}

KMLP_INLINE void check_groups(const std::vector<double>& groups, Index rows) {
  if (!groups.empty() && std::ssize(groups) != rows)
    throw InvalidData("there are ", groups.size(), " group numbers for ", rows, " rows");
}

KMLP_INLINE std::vector<double> groups_of(const std::vector<double>& groups,
                                          std::span<const Index> rows) {
  std::vector<double> taken;
  if (groups.empty()) return taken;
  for (const Index row : rows) {
    check_row(row, std::ssize(groups));
    taken.push_back(groups[row]);
  }
  return taken;
}

template <class Scalar>
RowMatrix<Scalar> take_rows(const MatrixView<Scalar>& matrix, std::span<const Index> rows) {
  RowMatrix<Scalar> taken(std::ssize(rows), matrix.cols());
  Scalar* out = taken.data();
  for (const Index row : rows) {
    check_row(row, matrix.rows());
    out = std::copy_n(matrix.row_data(row), matrix.cols(), out);
  }
  return taken;
}

template <class Scalar>
FeatureView<Scalar> take_rows(const FeatureView<Scalar>& samples, std::span<const Index> rows) {
  if (!samples.is_sparse()) return FeatureView<Scalar>::owning(take_rows(samples.dense(), rows));
  for (const Index row : rows) check_row(row, samples.rows());
  return {samples.sparse().take(rows), false};
}

/// Where the data has what one feature of a model needs.
struct FeatureSource {
  Index feature = -1;  ///< -1 if it has no such category.
  /// Set if the model has a date as a category, and the data has its column as numbers of days.
  std::optional<double> day{};
};

/// Empty unless `wanted` has categories, and all are dates.
KMLP_INLINE std::vector<FeatureSource> matching_days(const Column& wanted, Index feature) {
  std::vector<FeatureSource> sources;
  for (const std::string& category : wanted.categories) {
    sources.push_back({feature, parse_iso_days(category)});
    if (!sources.back().day) return {};
  }
  return sources;
}

/// For each feature of the column `wanted`, the feature of `schema` that means the same.
KMLP_INLINE std::vector<FeatureSource> matching_features(const Column& wanted,
                                                         const Schema& schema) {
  Index first = 0;
  for (const Column& column : schema.columns) {
    if (column.name != wanted.name) {
      first += column.width();
      continue;
    }
    if (column.categories.empty() != wanted.categories.empty()) {
      if (auto days = matching_days(wanted, first); !days.empty()) return days;
      throw InvalidData("column ", in_quotes(wanted.name), " must hold ",
                        wanted.categories.empty() ? "numbers" : "categories", ", as in training");
    }
    if (wanted.categories.empty()) return {FeatureSource{first}};
    std::vector<FeatureSource> features;
    for (const std::string& category : wanted.categories) {
      const Index position = position_of(column.categories, category);
      features.push_back({position < 0 ? -1 : first + position});
    }
    return features;
  }
  throw InvalidData("the data lacks the column ", in_quotes(wanted.name));
}

KMLP_INLINE RowMatrix<double> conformed_features(const Dataset& data, const Schema& schema) {
  check_schema(data);
  if (schema.columns.empty() || data.schema.columns.empty()) return data.features;
  std::vector<FeatureSource> sources;
  for (const Column& column : schema.columns) {
    for (const FeatureSource& source : matching_features(column, data.schema))
      sources.push_back(source);
  }
  RowMatrix<double> features(data.rows(), std::ssize(sources));
  double* out = features.data();
  for (Index row = 0; row < data.rows(); ++row) {
    for (const auto& [feature, day] : sources) {
      const double value = feature < 0 ? 0.0 : data.features(row, feature);
      *out++ = !day ? value : value == *day ? 1 : 0;
    }
  }
  return features;
}

KMLP_INLINE void conform_labels(Dataset& data, const Schema& schema) {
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

KMLP_INLINE Task task_of_numbers(const ColumnVector<double>& targets, Index rows) {
  constexpr Index few_classes = 20;
  constexpr Index most_classes = 100;
  constexpr Index least_class_size = 10;  // Beyond `few_classes`.
  std::map<double, Index> counts;
  for (const double target : std::span(targets.data(), targets.size())) {
    if (!is_label(target) || std::ssize(counts) > most_classes) return Task::regression;
    ++counts[target];
  }
  Index rarest = targets.size();
  Index commonest = 0;
  for (const auto& [target, count] : counts) {
    rarest = std::min(rarest, count);
    commonest = std::max(commonest, count);
  }
  const Index classes = std::ssize(counts);
  const bool is_few = classes <= 2 || (classes <= few_classes && 2 * classes <= rows);
  const bool is_even =
      classes <= most_classes && rarest >= least_class_size && commonest <= 2 * rarest;
  return is_few || is_even ? Task::classification : Task::regression;
}

}  // namespace kmlp::detail

namespace kmlp {

KMLP_INLINE std::string Schema::label_text(int label) const {
  if (spellings.contains(label)) return spellings.at(label);
  return label >= 0 && label < std::ssize(labels) ? labels[label] : detail::concat(label);
}

KMLP_INLINE Dataset conform(const Dataset& data, const Schema& schema) {
  Dataset result{detail::conformed_features(data, schema),
                 data.targets,
                 data.weights,
                 schema,
                 data.groups,
                 data.more_targets,
                 data.texts};
  result.schema.labels = data.schema.labels;
  result.schema.spellings = data.schema.spellings;
  detail::conform_labels(result, schema);
  return result;
}

}  // namespace kmlp
