#pragma once
// Fashion-MNIST, from the four compressed IDX files in which it is published.
#include <zlib.h>

#include <filesystem>
#include <kmlp/core/dataset.hpp>
#include <memory>
#include <string>
#include <vector>

namespace bench {

/// The `count` bytes that follow a header of `skipped` bytes.
inline std::vector<unsigned char> read_idx(const std::filesystem::path& path, int skipped,
                                           kmlp::Index count) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::vector<unsigned char> bytes(static_cast<std::size_t>(count));
  if (!file || gzseek(file.get(), skipped, SEEK_SET) != skipped ||
      gzread(file.get(), bytes.data(), static_cast<unsigned>(count)) != count) {
    throw kmlp::InvalidData("cannot read ", count, " bytes of data from ", path.string());
  }
  return bytes;
}

/// The first `rows` images of the part "train" or "t10k", with pixels / 256.
inline kmlp::Dataset fashion_images(const std::filesystem::path& folder, const std::string& part,
                                    kmlp::Index rows) {
  constexpr kmlp::Index pixels = 784;
  constexpr int image_header = 16;
  constexpr int label_header = 8;
  const auto images =
      read_idx(folder / (part + "-images-idx3-ubyte.gz"), image_header, rows * pixels);
  const auto labels = read_idx(folder / (part + "-labels-idx1-ubyte.gz"), label_header, rows);
  kmlp::Dataset data{kmlp::RowMatrix<double>(rows, pixels), kmlp::ColumnVector<double>(rows)};
  for (kmlp::Index i = 0; i < rows * pixels; ++i) data.features.data()[i] = images[i] / 256.0;
  for (kmlp::Index i = 0; i < rows; ++i) data.targets[i] = labels[i];
  return data;
}

}  // namespace bench
