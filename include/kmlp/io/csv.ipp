#pragma once
#include <kmlp/io/csv.hpp>
#include <kmlp/io/detail/csv/table.hpp>
#include <kmlp/io/detail/encoding.hpp>

namespace kmlp {

KMLP_INLINE Dataset detail::parse_csv(std::string_view text, const CsvOptions& options,
                                      const std::string& source) {
  options.validate();
  const CsvLayout layout = find_layout(text, options, source);
  Dataset data = CsvTable(layout, options, source).to_dataset();
  if (options.schema) conform_labels(data, *options.schema);
  return data;
}

KMLP_INLINE Dataset read_csv(const std::filesystem::path& path, const CsvOptions& options) {
  const std::string source = path.string();
  return detail::parse_csv(detail::read_text(path, options.encoding).table(source, options),
                           options, source);
}

KMLP_INLINE Dataset read_csv(std::istream& stream, const CsvOptions& options) {
  const std::string source = "the CSV input";
  return detail::parse_csv(
      detail::read_text(stream, source, options.encoding).table(source, options), options, source);
}

KMLP_INLINE std::string csv_field(std::string text) {
  const bool is_formula =
      !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
  if (is_formula && !detail::looks_numeric(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace kmlp
