#pragma once
#include <kmlp/io/detail/csv/cells.hpp>
#include <kmlp/io/detail/libsvm/lines.hpp>
#include <string>
#include <string_view>

/// Formats that would pass for a table, with a wrong result or a misleading error.
namespace kmlp::detail {

/// Weka's format has comments that start with %, then "@relation". `text` starts on `first_line`.
inline void refuse_arff(std::string_view text, const std::string& source, Index first_line) {
  WordLines lines(text, source, first_line);
  while (lines.next_line() && lines.peek().starts_with('%')) continue;
  if (lower_case(lines.peek()) != "@relation") return;
  while (lines.next_line() && lower_case(lines.peek()) != "@data") continue;
  throw FileError(source, " is in Weka's format, ARFF; save it as CSV",
                  lines.has_word() ? concat(", or set the option `skip_lines` to ", lines.line(),
                                            " to read its rows without their names")
                                   : "");
}

/// Refuses a text whose first lines are all a label and then only index:value.
inline void refuse_libsvm(std::string_view text, const std::string& source, Index first_line) {
  constexpr int sampled_lines = 20;
  WordLines lines(text, source, first_line);
  bool is_sure = false;
  std::string_view odd_label;
  for (int line = 0; line < sampled_lines && lines.next_line(); ++line) {
    const std::string_view label = lines.word();
    if (odd_label.empty() && !parse_number(label)) odd_label = label;
    if (line == 0 && !lines.has_word() && !odd_label.empty()) return;  // a header
    for (int pairs = 1; lines.has_word(); ++pairs) {
      const std::string_view pair = lines.word();
      const std::size_t colon = pair.find(':');
      if (colon == std::string_view::npos || !parse_number(pair.substr(colon + 1)) ||
          !(pair.starts_with("qid:") || parse_number<Index>(pair.substr(0, colon)))) {
        return;
      }
      is_sure = is_sure || pairs > 2 || !resembles_date(pair);  // 10:30 may be a time
    }
  }
  if (!is_sure) return;
  throw FileError(source, " seems to be in LIBSVM's format",
                  odd_label.empty() ? "; read it with read_libsvm"
                                    : ", whose labels must be single numbers, but it has " +
                                          in_quotes(odd_label) + "; number the classes",
                  ". If it is a table, set the option `delimiter`");
}

}  // namespace kmlp::detail
