#pragma once
#include <filesystem>
#include <kmlp/core/batch_source.hpp>
#include <kmlp/core/random.hpp>
#include <kmlp/io/chunks.hpp>
#include <kmlp/io/csv.hpp>
#include <kmlp/io/libsvm_data.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace kmlp {

struct BatchOptions {
  double megabytes = 2;  ///< Of the file's text in one batch.
};

namespace detail {

[[nodiscard]] inline std::size_t batch_bytes(const BatchOptions& options) {
  require_positive("megabytes", options.megabytes);
  return static_cast<std::size_t>(std::clamp(options.megabytes * 0x1p20, 256.0, 0x1p40));
}

/// One pass over a CSV file. The first chunk tells the layout of all.
inline void for_each_table(const std::filesystem::path& path, CsvOptions options, std::size_t size,
                           const std::function<void(Dataset, const CsvTable&)>& take) {
  const std::string source = path.string();
  std::optional<CsvLayout> layout;
  // A line end within quotes ends no record.
  const auto cut = [&](std::string_view bytes) {
    bytes = bytes.substr(0, whole_lines(bytes));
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
  for_each_chunk(path, size, cut, [&](std::string_view text, Index line) {
    if (layout) {
      if (!CsvRecords(text, layout->delimiter, source, line).next()) return;
      layout->body = text;
      layout->first_line = line;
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
    take(std::move(batch), table);
  });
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
      require(whole.known == 0 || own.counts.empty() == counts_[i].empty(),
              in_quotes(columns[i].name));
      whole.known += own.known;
      whole.mean += own.known / whole.known * (own.mean - whole.mean);
      for (std::size_t k = 0; k < own.counts.size(); ++k)
        counts_[i][columns[i].categories[k]] += own.counts[k];
      check_count(counts_[i].size(), columns[i].name);
    }
    rows_ += part.rows();
    labels_.insert(part.schema.labels.begin(), part.schema.labels.end());
    check_count(labels_.size(), schema_.target);
    if (std::ssize(schema_.spellings) < max_categories)
      schema_.spellings.insert(part.schema.spellings.begin(), part.schema.spellings.end());
  }

  [[nodiscard]] Schema result() const {
    if (rows_ == 0) throw FileError(source_, " has no row without a missing cell");
    Schema schema = schema_;
    schema.labels.assign(labels_.begin(), labels_.end());
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      Column& column = schema.columns[i];
      column.categories.clear();
      ColumnTally tally = tallies_[i];
      tally.require_value(source_, column.name);
      for (const auto& [category, count] : counts_[i]) {
        column.categories.push_back(category);
        tally.counts.push_back(count);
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
  std::vector<std::map<std::string, double>> counts_;
  std::set<std::string> labels_;
};

}  // namespace detail

/// A CSV file of any size, read as `read_csv` would. Unless `options` has a schema, this call reads
/// the file once to find its categories and labels.
[[nodiscard]] inline BatchSource csv_batches(const std::filesystem::path& path,
                                             CsvOptions options = {},
                                             const BatchOptions& batches = {}) {
  options.validate();
  const std::size_t size = detail::batch_bytes(batches);
  if (!options.schema || options.schema->columns.empty()) {
    detail::SchemaUnion whole(path.string());
    detail::for_each_table(path, options, size,
                           [&](const Dataset& part, const detail::CsvTable& table) {
                             whole.add(part, table.tallies());
                           });
    options.schema = whole.result();
    options.notice = nullptr;  // all has been said
  }
  const auto pass = [=](const BatchSource::Visit& visit) {
    detail::for_each_table(path, options, size, [&](Dataset batch, const detail::CsvTable&) {
      batch.schema.spellings = options.schema->spellings;
      visit(batch);
    });
  };
  return BatchSource(pass, *options.schema);
}

/// A LIBSVM file of any size, as dense batches. This call reads the file once.
[[nodiscard]] inline BatchSource libsvm_batches(const std::filesystem::path& path,
                                                const LibsvmOptions& options = {},
                                                const BatchOptions& batches = {}) {
  const std::size_t size = detail::batch_bytes(batches);
  const auto for_each_part = [=](const std::function<void(const SparseDataset&)>& take) {
    detail::for_each_chunk(path, size, detail::whole_lines, [&](std::string_view text, Index line) {
      if (detail::WordLines(text, "").next_line())
        take(detail::parse_libsvm<SparseDataset>(text, options, path.string(), line));
    });
  };
  Schema schema{.first_index = options.first_index};
  Index width = 0;
  for_each_part([&](const SparseDataset& part) {
    width = std::max(width, part.features.cols());
    if (std::ssize(schema.spellings) < detail::max_categories)
      schema.spellings.insert(part.schema.spellings.begin(), part.schema.spellings.end());
  });
  const auto pass = [=](const BatchSource::Visit& visit) {
    for_each_part([&](const SparseDataset& part) {
      auto rows = detail::SparseRows<double>::of(part.features);
      rows.width = std::max(rows.width, width);
      const Index height = std::max<Index>(1, static_cast<Index>(size) / (width + 1));
      for (Index first = 0; first < part.rows(); first += height) {
        std::vector<Index> chosen = detail::first_indices(std::min(height, part.rows() - first));
        for (Index& row : chosen) row += first;
        visit({rows.take(chosen).dense("read it with read_sparse_libsvm"),
               part.targets.segment(first, std::ssize(chosen)),
               {},
               schema});
      }
    });
  };
  return BatchSource(pass, schema);
}

}  // namespace kmlp
