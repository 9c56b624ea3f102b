#pragma once
#include <filesystem>
#include <iosfwd>
#include <kmlp/core/dataset.hpp>
#include <kmlp/io/csv_options.hpp>
#include <kmlp/io/files.hpp>
#include <string>

namespace kmlp {

/// Reads a table as people and programs save it: see docs/data-files.md. A column of text becomes
/// one 0/1 feature for each category. A target of text becomes the classes 0, 1, ... in the order
/// of its sorted labels.
[[nodiscard]] Dataset read_csv(const std::filesystem::path& path, const CsvOptions& options = {});
/// The same from a stream.
[[nodiscard]] Dataset read_csv(std::istream& stream, const CsvOptions& options = {});

/// `text` as one field of a CSV file. Text that a spreadsheet would run as a formula gets an
/// apostrophe before it; a number does not.
[[nodiscard]] std::string csv_field(std::string text);

namespace detail {
/// `text` is UTF-8, and `source` names it in messages.
[[nodiscard]] Dataset parse_csv(std::string_view text, const CsvOptions& options,
                                const std::string& source);
}  // namespace detail

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/csv.ipp>
#endif
