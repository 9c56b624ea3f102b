#pragma once
#include <kmlp/io/batches.hpp>
#include <kmlp/io/detail/chunks.hpp>
#include <kmlp/io/detail/csv/schema_union.hpp>
#include <kmlp/io/detail/csv/table.hpp>
#include <kmlp/io/detail/libsvm/table.hpp>

namespace kmlp {
namespace detail {

[[nodiscard]] inline std::size_t batch_bytes(const BatchOptions& options) {
  require_positive("megabytes", options.megabytes);
  constexpr double megabyte = 0x1p20;
  return static_cast<std::size_t>(
      std::clamp(options.megabytes * megabyte, 256.0, megabyte * megabyte));
}

/// Decides once for all chunks, as `read_csv` does for the whole file.
[[nodiscard]] inline bool is_windows_1252(const std::filesystem::path& path,
                                          const CsvOptions& options, std::size_t size) {
  if (!options.encoding.empty()) return false;
  bool is_valid = true;
  for_each_run_of_lines(path, size, [&](std::string_view bytes, Index line) {
    if (line == 1) static_cast<void>(Text(bytes, path.string()));  // refuses what is no text
    is_valid = is_valid && is_utf8(bytes);
  });
  if (is_valid) return false;
  Utf8Tally tally;
  for_each_run_of_lines(path, size, [&](std::string_view bytes, Index line) {
    if (line == 1) take_prefix(bytes, {byte_order_mark});
    tally.add(bytes, line);
  });
  tally.report(path.string(), options);
  return true;
}

/// One pass over a CSV file. The first chunk tells the layout of all.
inline void for_each_table(const std::filesystem::path& path, CsvOptions options, bool from_1252,
                           std::size_t size, FunctionRef<void(Dataset&, const CsvTable&)> take) {
  const std::string source = path.string();
  std::optional<CsvLayout> layout;
  // A line end within quotes ends no record.
  const auto cut = [&](std::string_view bytes) {
    bytes = bytes.substr(0, whole_lines(bytes));
    constexpr Index lines_for_layout = 3;
    if (!layout && count_lines(bytes) < options.skip_lines + lines_for_layout)
      return std::size_t{0};
    if (bytes.find('"') == std::string_view::npos) return bytes.size();
    std::size_t end = 0;
    try {
      const char delimiter = layout              ? layout->delimiter
                             : options.delimiter ? *options.delimiter
                                                 : find_delimiter(bytes, source, 1);
      for (CsvRecords records(bytes, delimiter, source); records.next();) end = records.end();
    } catch (const FileError&) {  // NOLINT(*-empty-catch): the rest is read with the next chunk
    }
    return end;
  };
  for_each_chunk(path, options.encoding, size, cut, [&](std::string_view bytes, Index line) {
    if (line == 1) take_prefix(bytes, {byte_order_mark});
    const Text decoded = from_1252 ? Text(from_windows_1252(bytes), source) : Text(bytes, source);
    const std::string_view text = decoded.view();
    if (layout) {
      if (!CsvRecords(text, layout->delimiter, source, line).next()) return;
      layout->body = text;
      layout->first_line = line;
      layout->continues = true;
      options.header = !layout->header.empty();
    } else {
      layout = find_layout(text, options, source);
      layout->is_part = true;
    }
    CsvTable table(*layout, options, source);
    if (table.decimal() == ',') options.decimal = ',';
    Dataset batch = table.to_dataset();
    if (batch.rows() == 0) return;
    if (options.schema) conform_labels(batch, *options.schema);
    take(batch, table);
  });
}

/// One pass over a LIBSVM file.
inline void for_each_libsvm_table(const std::filesystem::path& path, const LibsvmOptions& options,
                                  std::size_t size, FunctionRef<void(LibsvmTable&)> take) {
  for_each_run_of_lines(path, size, [&](std::string_view bytes, Index line) {
    const Text text(bytes, path.string());
    if (!WordLines(text.view(), "").next_line()) return;
    LibsvmTable part(text.view(), options, path.string(), line);
    check_dense_width(part.features.width, options.first_index, path.string());
    take(part);
  });
}

}  // namespace detail

KMLP_INLINE BatchSource csv_batches(const std::filesystem::path& path, CsvOptions options,
                                    const BatchOptions& batches) {
  options.validate();
  if (!options.groups.empty() || options.dropped)
    throw InvalidParameter("batches take neither the option groups nor dropped");
  if (!options.more_targets.empty() || options.text)
    throw InvalidParameter("batches take neither several targets nor a column of text");
  const std::size_t size = detail::batch_bytes(batches);
  const bool from_1252 = detail::is_windows_1252(path, options, size);
  if (!options.schema || options.schema->columns.empty()) {
    detail::SchemaUnion whole(path.string());
    detail::for_each_table(path, options, from_1252, size,
                           [&](const Dataset& part, const detail::CsvTable& table) {
                             whole.add(part, table.tallies());
                           });
    options.schema = whole.result();
    options.notice = nullptr;  // the first pass has given every notice
  }
  const auto pass = [=](const BatchSource::Visit& visit) {
    detail::for_each_table(path, options, from_1252, size,
                           [&](Dataset& batch, const detail::CsvTable&) {
                             batch.schema.spellings = options.schema->spellings;
                             visit(batch);
                           });
  };
  return BatchSource(pass, *options.schema);
}

KMLP_INLINE BatchSource libsvm_batches(const std::filesystem::path& path,
                                       const LibsvmOptions& options, const BatchOptions& batches) {
  const std::size_t size = detail::batch_bytes(batches);
  Schema schema{.first_index = options.first_index};
  Index width = 0;
  detail::for_each_libsvm_table(path, options, size, [&](detail::LibsvmTable& part) {
    width = std::max(width, part.features.width);
    detail::add_spellings(schema, part.schema);
  });
  // A short text can stand for a large dense matrix, so a batch has at most `size` cells.
  const Index most_rows = std::max<Index>(1, static_cast<Index>(size) / (width + 1));
  const auto pass = [=](const BatchSource::Visit& visit) {
    detail::for_each_libsvm_table(path, options, size, [&](detail::LibsvmTable& part) {
      part.features.width = std::max(part.features.width, width);
      for (Index first = 0; first < part.features.rows(); first += most_rows) {
        std::vector<Index> rows(std::min(most_rows, part.features.rows() - first));
        for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = first + i;
        visit({part.features.take(rows).dense("read it with read_sparse_libsvm"),
               part.targets_of(first, std::ssize(rows)),
               {},
               schema});
      }
    });
  };
  return BatchSource(pass, schema);
}

}  // namespace kmlp
