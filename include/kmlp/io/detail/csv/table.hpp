#pragma once
#include <kmlp/detail/util/finite.hpp>
#include <kmlp/detail/util/memory.hpp>
#include <kmlp/io/detail/csv/column.hpp>
#include <kmlp/io/detail/csv/roles.hpp>
#include <string>
#include <vector>

namespace kmlp::detail {

/// Reads the rows of one file, and lays them out as a `Dataset`.
class CsvTable {
 public:
  CsvTable(const CsvLayout& layout, const CsvOptions& options, const std::string& source)
      : layout_(layout), options_(options), source_(source), roles_(layout, options, source) {
    add_columns();
    decimal_ = options.decimal ? *options.decimal : find_decimal(layout, numeric_, source);
    if (roles_.target >= 0 && !follows_schema() && options.task == Task::classification &&
        !has_whole_targets()) {
      columns_.back() = {columns_.back().name(), ColumnType::text, source};
      columns_.back().expect(no_categories_);
    }
    read_rows();
    for (Index i = 0; i < width(); ++i) {
      columns_[i].finish(options.missing, [&](Index row, double value) { cell(row, i) = value; });
      if (const auto alike = columns_[i].near_duplicates()) notify(options, *alike);
      if (const auto how = columns_[i].reading(); how && !layout.continues) notify(options, *how);
    }
    if (layout.header.empty() && !options.header && !follows_schema()) check_first_row();
    choose_rows();
  }

  [[nodiscard]] char decimal() const { return decimal_; }
  /// For each column of features, after `to_dataset`.
  [[nodiscard]] const std::vector<ColumnTally>& tallies() const { return tallies_; }

  [[nodiscard]] Dataset to_dataset() {
    Dataset data;
    const Index features = std::ssize(roles_.features);
    take_tallies();
    for (Index i = 0; i < features; ++i) {
      if (!options_.schema && !layout_.is_part)
        tallies_[i].require_value(source_, columns_[i].name());
      data.schema.columns.push_back(
          {columns_[i].name(), columns_[i].categories(), tallies_[i].filler()});
    }
    data.schema.file_columns = roles_.shown_names();
    if (follows_schema()) {
      for (Index i = 0; i < features; ++i) recode(i, options_.schema->columns[i].categories);
      data.schema = *options_.schema;
    }
    data.features = one_hot(data.schema);
    if (roles_.weights >= 0) data.weights = values_of(features);
    data.groups = groups_of(groups_, kept_);
    if (roles_.text >= 0) {
      if (!follows_schema()) data.schema.text = roles_.names[roles_.text];
      for (const Index row : kept_) data.texts.push_back(std::move(texts_[row]));
    }
    if (!roles_.more_targets.empty()) take_more_targets(data);
    if (roles_.target >= 0) {
      data.targets = values_of(width() - 1);
      data.schema.target = columns_.back().name();
      data.schema.labels = columns_.back().categories();
      data.schema.spellings = spellings_.take();
    }
    return data;
  }

 private:
  [[nodiscard]] Index width() const { return std::ssize(columns_); }
  [[nodiscard]] double& cell(Index row, Index col) { return cells_[row * width() + col]; }
  [[nodiscard]] const double* row_of(Index row) const { return cells_.data() + row * width(); }

  [[nodiscard]] bool follows_schema() const { return detail::follows_schema(options_); }

  /// Makes a reader for each feature, then for the weights, and last for the targets, the first of
  /// which ends the row.
  void add_columns() {
    for (std::size_t i = 0; i < roles_.features.size(); ++i) {
      if (follows_schema()) {
        add_column(roles_.features[i], options_.schema->columns[i].categories);
      } else {
        add_column(roles_.features[i], ColumnType::unknown);
      }
    }
    if (roles_.weights >= 0) add_column(roles_.weights, ColumnType::numbers);
    if (roles_.target < 0) return;
    for (const Index col : roles_.more_targets) add_column(col, ColumnType::numbers);
    if (!roles_.more_targets.empty()) return add_column(roles_.target, ColumnType::numbers);
    if (follows_schema()) return add_column(roles_.target, options_.schema->labels);
    add_column(roles_.target,
               options_.task == Task::regression ? ColumnType::numbers : ColumnType::unknown);
  }

  void add_column(Index col, ColumnType type) {
    used_.push_back(col);
    if (roles_.is_categorical(col) && type == ColumnType::unknown) type = ColumnType::text;
    columns_.emplace_back(roles_.names[col], type, source_);
    if (type != ColumnType::text) numeric_.push_back(col);
  }

  void add_column(Index col, const std::vector<std::string>& categories) {
    add_column(col, categories.empty() ? ColumnType::numbers : ColumnType::text);
    columns_.back().expect(categories);
  }

  [[nodiscard]] CsvRecords records() const {
    return {layout_.body, layout_.delimiter, source_, layout_.first_line};
  }

  [[nodiscard]] bool has_whole_targets() const {
    for (CsvRecords rows = records(); rows.next();) {
      if (roles_.target >= std::ssize(rows.fields()) ||
          is_missing_marker(rows.fields()[roles_.target]))
        continue;
      const auto target = parse_cell(rows.fields()[roles_.target], decimal_);
      if (!target || !is_label(*target)) return false;
    }
    return true;
  }

  /// Blank fields at the end of a row, or of the header, do not count.
  [[nodiscard]] bool is_whole_row(const std::vector<std::string_view>& fields) const {
    for (Index col = layout_.width; col < std::ssize(fields); ++col) {
      if (!fields[col].empty()) return false;
    }
    for (Index col = std::ssize(fields); col < layout_.width; ++col) {
      if (!roles_.names[col].empty()) return false;
    }
    return true;
  }

  /// The last row, if it starts with a word such as "Total" that no other row starts with.
  [[nodiscard]] bool is_total(const CsvRecords& rows) const {
    constexpr std::array words{"total", "totals", "total:", "grand total",
                               "sum",   "mean",   "average"};
    const std::string_view first = rows.fields()[0];
    if (first.size() < 3 || first[0] < 'A' || rows_ < 2 || !rows.is_last() ||
        roles_.is_categorical(0) || position_of(words, lower_case(first)) < 0 || roles_.text == 0 ||
        (follows_schema() && !options_.schema->columns.empty() &&
         position_of(options_.schema->columns[0].categories, first) >= 0)) {
      return false;
    }
    Index count = 0;
    for (CsvRecords all = records(); all.next();) count += all.fields()[0] == first ? 1 : 0;
    return count == 1;
  }

  [[nodiscard]] static bool has_open_single_quote(const std::vector<std::string_view>& fields) {
    for (const std::string_view field : fields) {  // NOLINT(*-anyofallof)
      if (field.starts_with('\'') && !is_single_quoted(field)) return true;
    }
    return false;
  }

  /// Two stray quotes, as in `"big` and `tv 5"`, make one cell of all between them. Unlike a remark
  /// of several lines, such a cell holds the delimiters of a whole row. Returns whether one does.
  [[nodiscard]] bool notify_of_swallowed_rows(const CsvRecords& rows) const {
    for (const std::string_view field : rows.fields()) {
      const Index line_ends = std::count(field.begin(), field.end(), '\n');
      if (line_ends == 0 ||
          std::count(field.begin(), field.end(), layout_.delimiter) < layout_.width - 1)
        continue;
      notify(options_, "the quoted cell that starts on line ", rows.line(), " spans ",
             line_ends + 1,
             " lines that look like rows, but count as one; if its quotes are stray, remove them");
      return true;
    }
    return false;
  }

  /// Why a record is no row of data; empty if it is one.
  [[nodiscard]] std::string fault_of(const CsvRecords& rows) const {
    const std::vector<std::string_view>& fields = rows.fields();
    const std::vector<std::string>& header = layout_.header;
    if (is_total(rows)) return " looks like a row of totals; remove it";
    if (!is_whole_row(fields)) {
      return concat(": the row has ", fields.size(), " fields, but ",
                    header.empty() ? "the first" : "the header", " has ", layout_.width,
                    has_open_single_quote(fields) ? concat("; ", single_quotes) : "",
                    "; correct it, check the options `delimiter` and `skip_lines`");
    }
    return repeats_header(fields) ? " repeats the header; remove it, check the option `header`"
                                  : "";
  }

  /// A header of numbers alone could come again as data.
  [[nodiscard]] bool repeats_header(const std::vector<std::string_view>& fields) const {
    if (fields.size() != layout_.header.size()) return false;
    bool has_text = false;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (fields[i] != layout_.header[i]) return false;
      has_text = has_text || !looks_numeric(fields[i]);
    }
    return has_text;
  }

  void read_rows() {
    const auto lines =
        static_cast<std::size_t>(std::count(layout_.body.begin(), layout_.body.end(), '\n') + 1);
    const std::size_t expected = std::min(lines * columns_.size(), layout_.body.size() / 2);
    // A cell takes at least two bytes of text, and is held twice as a double: here and in the
    // result.
    require_memory(16.0 * static_cast<double>(expected), source_,
                   "read it in batches, as docs/large-data.md shows");
    cells_.reserve(expected);
    prefer_huge_pages(cells_.data(), expected * sizeof(double));
    CsvRecords rows = records();
    Index notices_left = 5;
    while (rows.next()) {
      const std::vector<std::string_view>& fields = rows.fields();
      if (rows.spans_lines() && notices_left > 0 && notify_of_swallowed_rows(rows)) --notices_left;
      if (!is_whole_row(fields) && fields[0].starts_with('#') && layout_.has_comments) continue;
      if (const std::string fault = fault_of(rows); !fault.empty()) {
        if (options_.missing != Missing::drop)
          rows.fail(fault, ", or set the option `missing` to drop");
        broken_rows_.push_back(rows_ + std::ssize(broken_rows_));
        continue;
      }
      for (Index i = 0; i < width(); ++i)
        cells_.push_back(columns_[i].read(fields[used_[i]], decimal_, rows_, rows.line()));
      if (roles_.target >= 0) spellings_.note(cells_.back(), fields[roles_.target]);
      if (roles_.groups >= 0) read_group(rows);
      if (roles_.text >= 0) read_text(rows);
      ++rows_;
    }
    if (options_.schema && rows.passed_over() > 0)
      notify(options_, "passed over ", rows.passed_over(), " empty rows");
  }

  /// Groups are numbered as they come. A row without one cannot be filled in, as one without a
  /// target.
  void read_group(const CsvRecords& rows) {
    const std::string_view name = rows.fields()[roles_.groups];
    if (name.empty() && options_.missing == Missing::error) {
      rows.fail(", column ", in_quotes(roles_.names[roles_.groups]),
                ": the cell is empty; correct it, or set the option `missing` to drop");
    }
    const Index number =
        group_numbers_.try_emplace(std::string(name), std::ssize(group_numbers_)).first->second;
    groups_.push_back(name.empty() ? no_value() : static_cast<double>(number));
  }

  /// An empty cell is missing, and `Missing::fill` takes it for the empty text.
  void read_text(const CsvRecords& rows) {
    texts_.emplace_back(rows.fields()[roles_.text]);
    if (!texts_.back().empty() || options_.missing != Missing::error) return;
    rows.fail(", column ", in_quotes(roles_.names[roles_.text]),
              ": the cell is empty; correct it, or set the option `missing` to drop or fill");
  }

  void take_more_targets(Dataset& data) {
    const Index count = std::ssize(roles_.more_targets);
    const Index first = width() - 1 - count;
    data.more_targets = RowMatrix<double>(std::ssize(kept_), count);
    data.schema.more_targets.clear();
    for (Index i = 0; i < count; ++i) {
      data.schema.more_targets.push_back(columns_[first + i].name());
      for (Index row = 0; row < std::ssize(kept_); ++row)
        data.more_targets(row, i) = cell(kept_[row], first + i);
    }
  }

  /// A text that only the first row has, above a few that repeat, may well be a column's name.
  void check_first_row() {
    for (Index i = 0; i < width(); ++i) {
      const Index categories = std::ssize(columns_[i].categories());
      if (categories < 2 || 5 * categories > rows_ || is_nan(cell(0, i))) continue;
      std::vector<Index> counts(static_cast<std::size_t>(categories));
      for (Index row = 0; row < rows_; ++row) {
        if (!is_nan(cell(row, i))) ++counts[static_cast<std::size_t>(cell(row, i))];
      }
      if (counts[static_cast<std::size_t>(cell(0, i))] == 1 &&
          std::count(counts.begin(), counts.end(), 1) == 1) {
        throw FileError(source_, ", line ", layout_.first_line,
                        " may be a header or a row of data; set the option `header`");
      }
    }
  }

  /// Keeps the rows without a missing cell, or without one that cannot be filled in.
  void choose_rows() {
    const Index first_needed = options_.missing == Missing::fill ? std::ssize(roles_.features) : 0;
    const Index records = rows_ + std::ssize(broken_rows_);
    auto next_broken = broken_rows_.begin();
    for (Index record = 0; record < records; ++record) {
      const Index row = record - (next_broken - broken_rows_.begin());
      const bool is_broken = next_broken != broken_rows_.end() && *next_broken == record;
      if (is_broken) ++next_broken;
      if (!is_broken && all_finite(row_of(row) + first_needed, width() - first_needed) &&
          (groups_.empty() || !is_nan(groups_[row])) &&
          (texts_.empty() || !texts_[row].empty() || options_.missing == Missing::fill)) {
        kept_.push_back(row);
      } else if (options_.dropped) {
        options_.dropped(record);
      }
    }
    if (kept_.empty() && !layout_.is_part)
      throw FileError(source_, " has no row without a missing cell");
    const Index dropped = records - std::ssize(kept_);
    if (dropped > 0)
      notify(options_, "dropped ", dropped, " of ", records,
             " rows, in which cells are missing or unreadable");
  }

  void take_tallies() {
    tallies_.resize(roles_.features.size());
    const double share = 1 / static_cast<double>(kept_.size());
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      tallies_[i].counts.resize(columns_[i].categories().size());
      tallies_[i].has_dates = columns_[i].has_dates();
    }
    for (const Index row : kept_) {
      const double* value = row_of(row);
      for (ColumnTally& tally : tallies_) {
        if (!is_nan(*value)) {
          ++tally.known;
          if (tally.counts.empty()) tally.mean += share * *value;
          if (!tally.counts.empty()) ++tally.counts[static_cast<std::size_t>(*value)];
        }
        ++value;
      }
    }
    for (ColumnTally& tally : tallies_)
      tally.mean *= tally.known > 0 ? static_cast<double>(kept_.size()) / tally.known : 0;
  }

  /// From positions among the file's categories to those among `known`, or -1.
  void recode(Index col, const std::vector<std::string>& known) {
    std::vector<double> positions;
    std::vector<std::string> unseen;
    for (const std::string& category : columns_[col].categories()) {
      positions.push_back(static_cast<double>(position_of(known, category)));
      if (positions.back() < 0) unseen.push_back(category);
    }
    for (Index row = 0; row < rows_ && !positions.empty(); ++row) {
      if (!is_nan(cell(row, col)))
        cell(row, col) = positions[static_cast<std::size_t>(cell(row, col))];
    }
    if (unseen.empty()) return;
    notify(options_, "column ", in_quotes(columns_[col].name()),
           " has categories that training lacked, which count as none of the known: ",
           comma_list(unseen, 5));
  }

  [[nodiscard]] ColumnVector<double> values_of(Index col) {
    ColumnVector<double> values(std::ssize(kept_));
    for (Index i = 0; i < values.size(); ++i) values[i] = cell(kept_[i], col);
    return values;
  }

  [[nodiscard]] RowMatrix<double> one_hot(const Schema& schema) {
    const Index count = schema.width();
    require_memory(8.0 * static_cast<double>(kept_.size()) * static_cast<double>(count),
                   concat(source_, ", as ", kept_.size(), " x ", count, " numbers,"),
                   "list columns of many categories in the option `ignore`");
    RowMatrix<double> features(std::ssize(kept_), count);
    double* out = features.data();
    Index filled = 0;
    for (const Index row : kept_) {
      const double* in = row_of(row);
      for (const Column& column : schema.columns) {
        double value = *in++;
        if (is_nan(value)) {
          value = column.filler;
          ++filled;
        }
        if (column.categories.empty()) *out++ = value;
        for (std::size_t k = 0; k < column.categories.size(); ++k)
          *out++ = value == static_cast<double>(k) ? 1 : 0;
      }
    }
    if (filled > 0) notify(options_, "filled in ", filled, " missing or unreadable cells");
    return features;
  }

  const CsvLayout& layout_;
  const CsvOptions& options_;
  const std::string& source_;
  CsvRoles roles_;
  std::vector<Index> used_;     ///< The file's column for each of `columns_`.
  std::vector<Index> numeric_;  ///< Those that may hold numbers.
  std::vector<CsvColumn> columns_;
  std::vector<std::string> no_categories_;
  char decimal_ = '.';
  std::vector<double> cells_;  ///< Row by row, with NaN for a missing cell.
  Index rows_ = 0;
  std::vector<Index> broken_rows_;  ///< The positions of the records that are no rows.
  std::vector<double> groups_;      ///< For each row, if there is such a column.
  TextIndex group_numbers_;
  std::vector<std::string> texts_;  ///< For each row, if there is such a column.
  std::vector<Index> kept_;
  LabelSpellings spellings_;
  std::vector<ColumnTally> tallies_;
};

}  // namespace kmlp::detail
