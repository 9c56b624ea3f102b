#pragma once
#include <algorithm>
#include <kmlp/io/csv_cells.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/csv_records.hpp>
#include <map>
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
};

struct SampledRecord {
  std::vector<std::string> cells;
  Index line;
  std::string_view from_here;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  [[nodiscard]] Index filled() const { return size() - std::count(cells.begin(), cells.end(), ""); }
  [[nodiscard]] Index numbers() const {
    return std::count_if(cells.begin(), cells.end(), looks_numeric);
  }
};

class CsvSample {
 public:
  CsvSample(std::string_view text, char delimiter, const std::string& source, Index first_line) {
    CsvRecords records(text, delimiter, source, first_line);
    std::map<Index, Index> widths;
    for (Index cells = 0; rows.size() < (cells < 20'000 ? 100U : 5U) && records.next();
         cells += rows.back().size()) {
      rows.push_back({{records.fields().begin(), records.fields().end()},
                      records.line(),
                      records.from_here()});
      if (!rows.back().cells[0].starts_with('#') || widths.empty()) ++widths[rows.back().size()];
    }
    for (const auto& [size, count] : widths) {
      if (count >= regular) std::tie(width, regular) = std::pair{size, count};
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

  void weigh(const std::string& cell, std::size_t at, Index col, Evidence& found) const {
    Index balance = 0;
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
    if (looks_numeric(cell)) {
      ++found.numbers;
    } else if (is_missing_marker(cell)) {
      if (balance > 0 && (col > 0 || !cell.empty())) ++found.gaps;
    } else {
      if (balance > 0) ++(is_digit(cell[0]) || cell[0] == '-' ? found.spoiled : found.names);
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

[[nodiscard]] inline char find_delimiter(std::string_view text, const std::string& source,
                                         Index line) {
  char best = ',';
  double highest = 0;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    try {
      const double plausibility = CsvSample(text, candidate, source, line).plausibility();
      if (plausibility > highest) std::tie(best, highest) = std::pair{candidate, plausibility};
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
  Index used = 0;
  for (const SampledRecord& row : rows)
    used = std::max(used, row.size() == sample.width ? row.filled() : 0);
  const auto is_title = [&](const SampledRecord& row) {
    return (used > 1 && row.filled() == 1 && row.numbers() == 0 &&
            !std::all_of(row.cells.begin(), row.cells.end(), is_missing_marker) &&
            !(row.size() == 2 && row.cells[0].empty())) ||
           (row.cells[0].starts_with('#') && row.size() != sample.width);
  };
  std::size_t first = 0;
  while (first + 1 < rows.size() && is_title(rows[first])) ++first;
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
  return options.schema && !options.schema->columns.empty() &&
         is_named(options.schema->columns[0].name);
}

[[nodiscard]] inline CsvLayout find_layout(std::string_view text, const CsvOptions& options,
                                           const std::string& source) {
  Index line = 1;
  for (; line <= options.skip_lines && !text.empty(); ++line) skip_line(text);
  std::optional<char> delimiter = options.delimiter;
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {  // Excel's hint
    delimiter = delimiter.value_or(text[4]);
    skip_line(text);
    ++line;
  }
  if (options.schema && options.schema->columns.size() == 1 &&
      trim(text.substr(0, text.find_first_of("\r\n"))) == options.schema->columns[0].name) {
    delimiter = delimiter.value_or('\t');  // there is one column, so a comma is part of a cell
  }
  CsvLayout layout{.delimiter = delimiter ? *delimiter : find_delimiter(text, source, line)};
  const CsvSample sample(text, layout.delimiter, source, line);
  if (sample.rows.empty()) throw FileError(source, " is empty");
  std::size_t at = find_table(sample);
  const SampledRecord& first = sample.rows[at];
  if (at > 0) notify(options, "took what stands above line ", first.line, " for a title");

  std::optional<bool> has_header = options.header;
  if (!has_header) has_header = names_a_wanted_column(first, options) ? true : sample.is_header(at);
  if (!has_header)
    throw FileError(source, ", line ", first.line,
                    " may be a header or a row of data; set the option `header`");
  layout.width = first.size();
  if (*has_header) {
    layout.header = first.cells;
    if (layout.header[0].starts_with("# ")) layout.header[0].erase(0, 2);  // as NumPy writes it
    if (++at == sample.rows.size()) throw FileError(source, " has a header but no rows");
    const auto is_longer = [&](const SampledRecord& row) {
      return row.size() == first.size() + 1 && !row.cells.back().empty();
    };
    // R leaves out the name of its column of row names.
    if (std::all_of(sample.rows.begin() + static_cast<Index>(at), sample.rows.end(), is_longer))
      layout.header.emplace(layout.header.begin());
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
