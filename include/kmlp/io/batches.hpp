#pragma once
#include <filesystem>
#include <kmlp/core/batch_source.hpp>
#include <kmlp/io/csv.hpp>
#include <kmlp/io/libsvm_data.hpp>

namespace kmlp {

/// How a file is cut into batches.
struct BatchOptions {
  double megabytes = 2;  ///< Of the file's text in one batch.
};

/// A CSV file of any size, read as `read_csv` would. This call reads the file once to tell its
/// encoding, and once to find its categories and labels, unless `options` gives them.
[[nodiscard]] BatchSource csv_batches(const std::filesystem::path& path, CsvOptions options = {},
                                      const BatchOptions& batches = {});

/// A LIBSVM file of any size, as dense batches. This call reads the file once.
[[nodiscard]] BatchSource libsvm_batches(const std::filesystem::path& path,
                                         const LibsvmOptions& options = {},
                                         const BatchOptions& batches = {});

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/io/batches.ipp>
#endif
