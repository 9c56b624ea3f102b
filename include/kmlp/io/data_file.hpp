#pragma once
#include <kmlp/io/csv.hpp>
#include <kmlp/io/libsvm_data.hpp>
#include <string>

namespace kmlp {

/// The two kinds of data file.
enum class DataFormat { csv, libsvm };

/// A file or stream of data in either format, held in memory so that it can be read more than once.
class DataFile {
 public:
  /// Opens the file. Throws `FileError` if it cannot be read.
  explicit DataFile(const std::filesystem::path& path);
  /// `name` is for messages.
  DataFile(std::istream& stream, std::string name);

  /// What messages call the file.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// LIBSVM if, in the first line with several words, most after the first are index:value.
  [[nodiscard]] DataFormat format() const;

  /// As the free function of this name.
  [[nodiscard]] Dataset read_csv(const CsvOptions& options = {}) const;
  /// Likewise.
  [[nodiscard]] Dataset read_libsvm(const LibsvmOptions& options = {}) const;
  /// Likewise.
  [[nodiscard]] SparseDataset read_sparse_libsvm(const LibsvmOptions& options = {}) const;

 private:
  std::string name_;
  std::string bytes_;  ///< Not yet decoded, since the options of `read_csv` may name an encoding.
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/data_file.ipp>
#endif
