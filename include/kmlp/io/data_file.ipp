#pragma once
#include <kmlp/io/data_file.hpp>
#include <kmlp/io/detail/encoding.hpp>
#include <kmlp/io/detail/libsvm/table.hpp>

namespace kmlp {

KMLP_INLINE DataFile::DataFile(const std::filesystem::path& path)
    : name_(path.string()), bytes_(detail::read_file(path, true)) {
  detail::refuse_packed_file(bytes_, name_);
}

KMLP_INLINE DataFile::DataFile(std::istream& stream, std::string name)
    : name_(std::move(name)), bytes_(detail::read_all(stream, name_, true)) {
  detail::refuse_packed_file(bytes_, name_);
}

KMLP_INLINE DataFormat DataFile::format() const {
  const auto is_pair = [](std::string_view word) {
    const std::size_t colon = word.find(':');
    return colon != std::string_view::npos &&
           (word.starts_with("qid:") || detail::parse_number<Index>(word.substr(0, colon)));
  };
  const detail::Text text(bytes_, name_);
  detail::WordLines lines(text.view(), name_);
  while (lines.next_line()) {
    const std::string_view first = lines.word();
    if (!detail::parse_number(first) && !is_pair(first)) break;
    if (!lines.has_word()) continue;
    Index balance = 0;
    while (lines.has_word()) balance += is_pair(lines.word()) ? 1 : -1;
    return balance > 0 ? DataFormat::libsvm : DataFormat::csv;
  }
  return DataFormat::csv;
}

KMLP_INLINE Dataset DataFile::read_csv(const CsvOptions& options) const {
  return detail::parse_csv(detail::Text(bytes_, name_, options.encoding).table(name_, options),
                           options, name_);
}

KMLP_INLINE Dataset DataFile::read_libsvm(const LibsvmOptions& options) const {
  return detail::LibsvmTable(detail::Text(bytes_, name_).view(), options, name_).to_dense(name_);
}

KMLP_INLINE SparseDataset DataFile::read_sparse_libsvm(const LibsvmOptions& options) const {
  return detail::LibsvmTable(detail::Text(bytes_, name_).view(), options, name_).to_sparse();
}

}  // namespace kmlp
