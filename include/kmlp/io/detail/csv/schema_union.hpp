#pragma once
#include <kmlp/io/detail/csv/column.hpp>
#include <string>
#include <vector>

namespace kmlp::detail {

/// Adds the spellings of labels that a part of a file has. The first spelling of a label stays.
inline void add_spellings(Schema& whole, const Schema& part) {
  if (std::ssize(whole.spellings) >= max_categories) return;
  for (const auto& [label, text] : part.spellings) whole.spellings.try_emplace(int{label}, text);
}

/// The schema of a whole file, from those of its parts.
class SchemaUnion {
 public:
  explicit SchemaUnion(std::string source) : source_(std::move(source)) {}

  void add(const Dataset& part, const std::vector<ColumnTally>& tallies) {
    if (rows_ == 0) schema_ = part.schema;
    const std::vector<Column>& columns = part.schema.columns;
    require(columns.size() == schema_.columns.size(), "a column without a name");
    require(part.schema.labels.empty() == schema_.labels.empty(), "the target");
    counts_.resize(columns.size());
    tallies_.resize(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const ColumnTally& own = tallies[i];
      ColumnTally& whole = tallies_[i];
      if (own.known == 0) continue;
      require(whole.known == 0 ||
                  (own.counts.empty() == counts_[i].empty() && own.has_dates == whole.has_dates),
              in_quotes(columns[i].name));
      whole.has_dates = own.has_dates;
      whole.known += own.known;
      whole.mean += own.known / whole.known * (own.mean - whole.mean);
      for (std::size_t k = 0; k < own.counts.size(); ++k)
        counts_[i][std::string(columns[i].categories[k])] += static_cast<Index>(own.counts[k]);
      check_count(counts_[i].size(), columns[i].name);
    }
    rows_ += part.rows();
    for (std::string label : part.schema.labels) ++labels_[std::move(label)];
    check_count(labels_.size(), schema_.target);
    add_spellings(schema_, part.schema);
  }

  [[nodiscard]] Schema result() const {
    if (rows_ == 0) throw FileError(source_, " has no row without a missing cell");
    Schema schema = schema_;
    schema.labels.clear();
    for (const auto& [label, parts] : labels_) schema.labels.push_back(label);
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      Column& column = schema.columns[i];
      column.categories.clear();
      ColumnTally tally = tallies_[i];
      tally.require_value(source_, column.name);
      for (const auto& [category, count] : counts_[i]) {
        column.categories.push_back(category);
        tally.counts.push_back(static_cast<double>(count));
      }
      column.filler = tally.filler();
    }
    return schema;
  }

 private:
  void require(bool is_alike, const std::string& what) const {
    if (is_alike) return;
    throw FileError(source_, ": ", what, " changes its type after row ", rows_,
                    "; correct it, or list it in the option `categorical` or `ignore`");
  }

  void check_count(std::size_t categories, const std::string& name) const {
    if (categories <= max_categories) return;
    throw FileError(source_, ": column ", in_quotes(name), " has more than the limit of ",
                    max_categories, " categories; list it in the option `ignore`");
  }

  std::string source_;
  Schema schema_;
  Index rows_ = 0;
  std::vector<ColumnTally> tallies_;
  std::vector<TextIndex> counts_;  ///< For each column, how often each category comes.
  TextIndex labels_;
};

}  // namespace kmlp::detail
