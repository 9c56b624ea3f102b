#pragma once
#include <algorithm>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/detail/csv/cells.hpp>
#include <kmlp/io/detail/csv/other_formats.hpp>
#include <kmlp/io/detail/csv/records.hpp>
#include <string>
#include <vector>

/// Finds the table in a file from its first rows: the delimiter, a title, the header.
namespace kmlp::detail {

struct CsvLayout {
  char delimiter = ',';
  std::vector<std::string> header{};  ///< Empty if there is none.
  Index width = 0;
  std::string_view body{};  ///< From the first row of data on.
  Index first_line = 1;
  bool has_comments = true;  ///< Whether a line that starts with # may be one.
  bool is_part = false;      ///< Whether the file has more rows than `body`.
  bool continues = false;    ///< Whether some of them come before it.
};

struct SampledRecord {
  std::vector<std::string> cells;
  Index line;
  std::string_view from_here;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  /// How many cells are not empty.
  [[nodiscard]] Index filled() const {
    Index count = 0;
    for (const std::string& cell : cells) count += cell.empty() ? 0 : 1;
    return count;
  }
  /// How many cells are numbers.
  [[nodiscard]] Index numbers() const {
    Index count = 0;
    for (const std::string& cell : cells) count += looks_numeric(cell) ? 1 : 0;
    return count;
  }
  [[nodiscard]] bool is_all_missing() const {
    for (const std::string& cell : cells) {  // NOLINT(*-anyofallof)
      if (!is_missing_marker(cell)) return false;
    }
    return true;
  }
};

/// The first records of a file, as one delimiter cuts them.
class CsvSample {
 public:
  CsvSample(std::string_view text, char delimiter, const std::string& source, Index first_line) {
    // The sample has 100 rows, or as few as 5 if they are very wide.
    constexpr std::size_t most_rows = 100;
    constexpr std::size_t fewest_rows = 5;
    constexpr Index enough_cells = 20'000;
    CsvRecords records(text, delimiter, source, first_line);
    std::vector<Index> widths;  // of the first row, and of the others that are no comments
    Index cells = 0;
    while (rows.size() < (cells < enough_cells ? most_rows : fewest_rows) && records.next()) {
      SampledRecord row{{}, records.line(), records.from_here()};
      for (const std::string_view field : records.fields())
        row.cells.push_back(std::string(field));  // NOLINT(*-use-emplace)
      if (!row.cells[0].starts_with('#') || widths.empty()) widths.push_back(row.size());
      cells += row.size();
      rows.push_back(std::move(row));
    }
    for (const Index candidate : widths) {
      const Index count = std::count(widths.begin(), widths.end(), candidate);
      if (count < regular || (count == regular && candidate < width)) continue;
      width = candidate;
      regular = count;
    }
  }

  /// How much it looks like a table: rows of one width, and cells that are numbers.
  [[nodiscard]] double plausibility() const {
    if (width < 2) return 0;
    double numbers = 0;
    for (const SampledRecord& row : rows)
      numbers += row.size() == width ? static_cast<double>(row.numbers()) : 0;
    return (static_cast<double>(regular) + numbers / static_cast<double>(width)) /
           static_cast<double>(rows.size());
  }

  /// Whether row `at` names the columns of the rows below it; unset if that cannot be told.
  [[nodiscard]] std::optional<bool> is_header(std::size_t at) const {
    const SampledRecord& row = rows[at];
    if (at + 1 == rows.size()) return row.numbers() == 0;
    // R's header lacks the first column, so a short row is aligned to the right.
    const Index shift = std::max<Index>(0, width - row.size());
    Evidence found;
    for (Index col = 0; col < std::min(row.size(), width); ++col)
      weigh(row.cells[col], at, col + shift, found);
    if (found.names > 0) return true;
    if (found.spoiled > 0) return found.numbers == 0 ? std::optional(true) : std::nullopt;
    if (const auto start = start_of_counting(row)) {
      if (row.cells[0].empty() || (start == 0 && found.fractions)) return true;
      if (start == 0 || found.fractions) return std::nullopt;
    }
    return found.numbers == 0 && found.repeats == 0 && found.gaps == 0;
  }

  /// Whether row `at`, though it passes for data, has numbers that often name columns: equal
  /// steps, or several years above a row that has other numbers.
  [[nodiscard]] bool may_name_columns(std::size_t at) const {
    const auto has_only_years = [](const SampledRecord& row) {
      Index years = 0;
      for (const std::string& cell : row.cells) {
        const int year = parse_number<int>(cell).value_or(0);
        years += year >= 1800 && year <= 2100 ? 1 : 0;
      }
      return years >= 2 && years == row.numbers();
    };
    return at + 1 < rows.size() && (start_of_counting(rows[at]) ||
                                    (has_only_years(rows[at]) && !has_only_years(rows[at + 1])));
  }

  std::vector<SampledRecord> rows;
  Index width = 0;    ///< The commonest number of fields,
  Index regular = 0;  ///< and how many rows have it.

 private:
  struct Evidence {
    Index names = 0;    ///< Words above numbers.
    Index spoiled = 0;  ///< The like of "4kg" above numbers.
    Index numbers = 0;
    Index repeats = 0;  ///< Text that comes again below.
    Index gaps = 0;     ///< Missing values above numbers.
    bool fractions = false;
  };

  /// Compares `cell` of row `at` with the cells of column `col` below it.
  void weigh(const std::string& cell, std::size_t at, Index col, Evidence& found) const {
    Index balance = 0;  // the numbers below, less the texts
    bool repeats = false;
    for (std::size_t below = at + 1; below < rows.size(); ++below) {
      if (col >= rows[below].size() || is_missing_marker(rows[below].cells[col])) continue;
      const std::string& other = rows[below].cells[col];
      const bool is_number = looks_numeric(other);
      balance += is_number ? 1 : -1;
      repeats = repeats || (other == cell && rows[below].cells != rows[at].cells);
      found.fractions =
          found.fractions || (is_number && other.find_first_of(".,") != std::string::npos);
    }
    const bool is_date_above_date = parse_iso_days(cell) && col < rows[at + 1].size() &&
                                    parse_iso_days(rows[at + 1].cells[col]);
    if (looks_numeric(cell) || is_date_above_date) {
      ++found.numbers;
    } else if (is_missing_marker(cell)) {
      if (balance > 0 && (col > 0 || !cell.empty())) ++found.gaps;
    } else {
      const bool starts_as_number = is_digit(cell[0]) || cell[0] == '-';
      if (balance > 0 && starts_as_number) ++found.spoiled;
      if (balance > 0 && !starts_as_number) ++found.names;
      if (balance <= 0 && repeats) ++found.repeats;
    }
  }

  /// The first of three or more whole numbers that rise in equal steps. pandas names columns
  /// "0,1,2", and people name them "400,410,420".
  [[nodiscard]] static std::optional<int> start_of_counting(const SampledRecord& row) {
    std::vector<Index> numbers;
    for (Index col = row.cells[0].empty() ? 1 : 0; col < row.size(); ++col) {
      const auto number = parse_number<int>(row.cells[col]);
      if (!number) return std::nullopt;
      if (numbers.size() >= 2 && *number - numbers.back() != numbers[1] - numbers[0])
        return std::nullopt;
      numbers.push_back(*number);
    }
    if (numbers.size() < 3 || numbers[1] <= numbers[0]) return std::nullopt;
    return static_cast<int>(numbers[0]);
  }
};

/// The delimiter that gives the most plausible table.
[[nodiscard]] inline char find_delimiter(std::string_view text, const std::string& source,
                                         Index line) {
  char best = ',';
  double highest = 0;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    try {
      const double plausibility = CsvSample(text, candidate, source, line).plausibility();
      if (plausibility <= highest) continue;
      best = candidate;
      highest = plausibility;
    } catch (const FileError&) {
      if (candidate == ',' && highest == 0) throw;
    }
  }
  return best;
}

/// The first row of the table. Above it may stand single cells of text and, if it is a header,
/// comments and any rows that are much emptier.
[[nodiscard]] inline std::size_t find_table(const CsvSample& sample) {
  const std::vector<SampledRecord>& rows = sample.rows;
  Index used = 0;  // the most cells that a regular row fills
  for (const SampledRecord& row : rows)
    used = std::max(used, row.size() == sample.width ? row.filled() : 0);
  const auto is_title = [&](const SampledRecord& row) {
    return (used > 1 && row.filled() == 1 && row.numbers() == 0 && !row.is_all_missing() &&
            !(row.size() == 2 && row.cells[0].empty())) ||
           (row.cells[0].starts_with('#') && row.size() != sample.width);
  };
  std::size_t first = 0;
  while (first + 1 < rows.size() && is_title(rows[first])) ++first;
  // Look further down for the first full row, or for words directly above numbers.
  std::size_t full = first;
  while (full + 1 < rows.size() &&
         (rows[full].size() < sample.width || rows[full].filled() < used)) {
    if (rows[full].numbers() == 0 && rows[full].filled() >= used - 1 &&
        rows[full + 1].numbers() > 0)
      break;
    ++full;
  }
  const bool names_numbers = rows[full].numbers() == 0 && sample.is_header(full) == true &&
                             full + 1 < rows.size() && rows[full + 1].numbers() > 0;
  return names_numbers ? full : first;
}

inline void skip_line(std::string_view& text) {
  const std::size_t end = std::min(text.size(), text.find_first_of("\r\n"));
  text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
}

[[nodiscard]] inline bool names_a_wanted_column(const SampledRecord& row,
                                                const CsvOptions& options) {
  const auto is_named = [&](const std::string& name) {
    return !name.empty() && !looks_numeric(name) && position_of(row.cells, name) >= 0;
  };
  if (options.target && is_named(*options.target)) return true;
  if (is_named(options.text.value_or("")) || (options.schema && is_named(options.schema->text)))
    return true;
  return options.schema && !options.schema->columns.empty() &&
         is_named(options.schema->columns[0].name);
}

/// Whether row `at` is a header.
[[nodiscard]] inline bool find_header(const CsvSample& sample, std::size_t at,
                                      const CsvOptions& options, const std::string& source) {
  const SampledRecord& row = sample.rows[at];
  if (names_a_wanted_column(row, options)) return true;
  const std::optional<bool> is_header = sample.is_header(at);
  if (!is_header)
    throw FileError(source, ", line ", row.line,
                    " may be a header or a row of data; set the option `header`");
  if (!*is_header && sample.may_name_columns(at)) {
    notify(options, "took line ", row.line, " (", comma_list(row.cells, 4),
           ") for a row of data, but it may be a header; if so, set the option `header`");
  }
  return *is_header;
}

[[nodiscard]] inline CsvLayout find_layout(std::string_view text, const CsvOptions& options,
                                           const std::string& source) {
  Index line = 1;
  for (; line <= options.skip_lines && !text.empty(); ++line) skip_line(text);
  refuse_arff(text, source, line);
  if (!options.delimiter) refuse_libsvm(text, source, line);
  std::optional<char> delimiter = options.delimiter;
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {  // Excel's hint
    delimiter = delimiter.value_or(text[4]);
    skip_line(text);
    ++line;
  }
  if (follows_schema(options) && options.schema->columns.size() <= 1 &&
      trim(text.substr(0, text.find_first_of("\r\n"))) == (options.schema->columns.empty()
                                                               ? options.schema->text
                                                               : options.schema->columns[0].name)) {
    delimiter = delimiter.value_or('\t');  // there is one column, so a comma is part of a cell
  }
  CsvLayout layout{.delimiter = delimiter ? *delimiter : find_delimiter(text, source, line)};
  const CsvSample sample(text, layout.delimiter, source, line);
  if (sample.rows.empty()) throw FileError(source, " is empty");
  std::size_t at = find_table(sample);
  const SampledRecord& first = sample.rows[at];
  if (at > 0) notify(options, "took what stands above line ", first.line, " for a title");

  const bool has_header =
      options.header ? *options.header : find_header(sample, at, options, source);
  layout.width = first.size();
  if (has_header) {
    layout.header = first.cells;
    if (layout.header[0].starts_with("# ")) layout.header[0].erase(0, 2);  // as NumPy writes it
    if (++at == sample.rows.size()) throw FileError(source, " has a header but no rows");
    // R leaves out the name of its column of row names, so that every row is one cell longer.
    bool lacks_first_name = true;
    for (std::size_t below = at; below < sample.rows.size(); ++below) {
      const SampledRecord& row = sample.rows[below];
      if (row.size() != first.size() + 1 || row.cells.back().empty()) lacks_first_name = false;
    }
    if (lacks_first_name) layout.header.insert(layout.header.begin(), std::string());
    layout.width = std::ssize(layout.header);
  }
  layout.body = sample.rows[at].from_here;
  layout.first_line = sample.rows[at].line;
  layout.has_comments = !layout.body.starts_with('#');
  return layout;
}

/// The first cell that can be read in only one way decides. "1.234" alone is a fraction, except
/// between semicolons; "1,234" alone is always in doubt.
[[nodiscard]] inline char find_decimal(const CsvLayout& layout, const std::vector<Index>& columns,
                                       const std::string& source) {
  const auto holds = [&](char c) { return layout.body.find(c) != std::string_view::npos; };
  if (!holds(layout.delimiter == ',' ? '"' : ',') && (layout.delimiter != ';' || !holds('.')))
    return '.';
  std::string doubt;
  for (CsvRecords records(layout.body, layout.delimiter, source, layout.first_line);
       records.next();) {
    for (const Index col : columns) {
      const std::string_view cell = col < std::ssize(records.fields()) ? records.fields()[col] : "";
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const bool with_point = parse_cell(cell, '.').has_value();
      if (with_point != parse_cell(cell, ',').has_value()) return with_point ? '.' : ',';
      if (with_point && doubt.empty() &&
          (layout.delimiter == ';' || cell.find(',') != std::string_view::npos)) {
        doubt = concat(source, ", line ", records.line(), ": ", in_quotes(cell));
      }
    }
  }
  if (!doubt.empty())
    throw FileError(doubt,
                    " may hold a decimal mark or a thousands separator; set the option `decimal`");
  return '.';
}

}  // namespace kmlp::detail
