#pragma once
#include <filesystem>
#include <istream>
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/csv_table.hpp>
#include <kmlp/io/files.hpp>
#include <string>

namespace kmlp {
namespace detail {

[[nodiscard]] inline Dataset parse_csv(std::string_view text, const CsvOptions& options,
                                       const std::string& source) {
  options.validate();
  const CsvLayout layout = find_layout(text, options, source);
  Dataset data = CsvTable(layout, options, source).to_dataset();
  if (options.schema) conform_labels(data, *options.schema);
  return data;
}

}  // namespace detail

/// Reads a table as people and programs save it: see docs/data-files.md. A column of text becomes
/// one 0/1 feature for each category. A target of text becomes the classes 0, 1, ... in the order
/// of its sorted labels.
[[nodiscard]] inline Dataset read_csv(const std::filesystem::path& path,
                                      const CsvOptions& options = {}) {
  return detail::parse_csv(detail::read_text(path), options, path.string());
}

[[nodiscard]] inline Dataset read_csv(std::istream& stream, const CsvOptions& options = {}) {
  const std::string source = "the CSV input";
  return detail::parse_csv(detail::read_text(stream, source), options, source);
}

/// `text` as one field of a CSV file. Text that a spreadsheet would run as a formula gets an
/// apostrophe before it; a number does not.
[[nodiscard]] inline std::string csv_field(std::string text) {
  const bool is_formula =
      !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
  if (is_formula && !detail::looks_numeric(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace kmlp
