#pragma once
#include <functional>
#include <kmlp/core/dataset.hpp>
#include <optional>
#include <string>
#include <vector>

namespace kmlp {

/// What to do with a cell that is empty, marked as missing, or no number in a column of numbers.
enum class Missing {
  error,
  drop,  ///< Leave its row out.
  fill,  ///< With the column's mean or commonest category. A row without its target or weight is
         ///< dropped.
};

/// A column is named as in the header, or by its position from 1. What is unset is told from the
/// file.
struct CsvOptions {
  /// The column to predict. Unset: the last one. Empty: the file has none.
  std::optional<std::string> target{};
  std::string weights{};                   ///< A column of sample weights.
  std::vector<std::string> ignore{};       ///< Columns to leave out, unread.
  std::vector<std::string> categorical{};  ///< Columns that are text even where they look numeric.
  /// With `classification`, a target that is not all whole numbers is read as text.
  std::optional<Task> task{};
  Missing missing = Missing::error;  ///< What to do with a missing or unreadable cell.
  std::optional<char> delimiter{};   ///< A space stands for any run of blanks.
  std::optional<char> decimal{};     ///< '.' or ','.
  std::optional<bool> header{};  ///< Whether the first line holds names. Unset: told from the file.
  Index skip_lines = 0;          ///< So many lines above the table are ignored.
  /// That of a model or a training set. Its columns are then read, in its order and coding, and its
  /// target if the file has that.
  std::optional<Schema> schema{};
  /// Told each thing that the reader leaves out or fills in.
  std::function<void(const std::string&)> notice{};
  /// Any name that the system's iconv knows, such as "ISO-8859-2" or "SHIFT_JIS". Empty: UTF-8 or
  /// UTF-16, and otherwise Windows-1252.
  std::string encoding{};
  /// A column of names or numbers, such as each row's patient, that goes into `Dataset::groups`.
  std::string groups{};
  /// Told each row that is left out, by its position among the file's rows of data, from 0.
  std::function<void(Index)> dropped{};
  /// Columns of numbers to predict besides `target`. They go into `Dataset::more_targets`.
  std::vector<std::string> more_targets{};
  /// A column that goes into `Dataset::texts` as it is, for a kernel on strings. No features are
  /// then read. Empty: the only column that has no other role.
  std::optional<std::string> text{};

  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    if (decimal && decimal != '.' && decimal != ',')
      throw InvalidParameter("decimal must be '.' or ','");
    if (delimiter == '"' || delimiter == '\n' || delimiter == '\r')
      throw InvalidParameter("delimiter cannot be a quote or a line end");
    require_at_least("skip_lines", static_cast<double>(skip_lines), 0);
  }
};

namespace detail {

/// Whether the columns are those of a model or a training set.
[[nodiscard]] inline bool follows_schema(const CsvOptions& options) {
  return options.schema && (!options.schema->columns.empty() || !options.schema->text.empty());
}

template <class... Parts>
void notify(const CsvOptions& options, const Parts&... parts) {
  if (options.notice) options.notice(concat(parts...));
}

}  // namespace detail
}  // namespace kmlp
