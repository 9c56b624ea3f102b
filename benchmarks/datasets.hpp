#pragma once
// The data of the workloads, prepared once here for kmlp and for every peer.
#include <filesystem>
#include <kmlp/core/folds.hpp>
#include <kmlp/io/csv.hpp>
#include <kmlp/io/libsvm_data.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <numeric>
#include <string>

#include "fashion.hpp"
#include "generated.hpp"

namespace bench {

using kmlp::Dataset;
using kmlp::Index;

template <class Data>
struct BasicSplit {
  Data train;
  Data test;
};
using Split = BasicSplit<Dataset>;

inline void scale_features(Split& split, auto scaler) {
  scaler.fit(split.train.features);
  for (Dataset* part : {&split.train, &split.test})
    part->features = scaler.transform(part->features);
}

/// NAME_train.csv and NAME_test.csv, scaled to [-1, 1] by the training extremes.
inline Split classification(const std::filesystem::path& folder, const std::string& name) {
  Split split{kmlp::read_csv(folder / (name + "_train.csv")), {}};
  split.test = conform(kmlp::read_csv(folder / (name + "_test.csv")), split.train.schema);
  scale_features(split, kmlp::MinMaxScaler{});
  return split;
}

/// Every fifth row is a test row. Features and target are standardised.
inline Split regression(const std::filesystem::path& folder, const std::string& name) {
  const Dataset data = kmlp::read_csv(folder / (name + ".csv"));
  std::vector<Index> train;
  std::vector<Index> test;
  for (Index row = 0; row < data.rows(); ++row) (row % 5 == 4 ? test : train).push_back(row);
  Split split{subset(data, train), subset(data, test)};
  scale_features(split, kmlp::StandardScaler{});
  kmlp::StandardScaler scaler;
  scaler.fit(split.train.targets);
  for (Dataset* part : {&split.train, &split.test}) part->targets = scaler.transform(part->targets);
  return split;
}

/// As it is, dense.
inline Split a9a(const std::filesystem::path& folder) {
  return {kmlp::read_libsvm(folder / "a9a_train.libsvm", {.features = 123}),
          kmlp::read_libsvm(folder / "a9a_test.libsvm", {.features = 123})};
}

/// A name with ":N" keeps only the first N training rows.
inline Split load(const std::filesystem::path& folder, const std::string& name) {
  if (name.starts_with("generated-")) {  // generated-FEATURES:ROWS
    const Index features = std::stol(name.substr(name.find('-') + 1));
    return {smooth_rows(std::stol(name.substr(name.find(':') + 1)), features, 1),
            smooth_rows(10'000, features, 2)};
  }
  if (name.starts_with("fashion:")) {
    return {fashion_images(folder, "train", std::stol(name.substr(name.find(':') + 1))),
            fashion_images(folder, "t10k", 5000)};
  }
  if (const std::size_t colon = name.find(':'); colon != std::string::npos) {
    Split split = load(folder, name.substr(0, colon));
    std::vector<kmlp::Index> first_rows(std::stoul(name.substr(colon + 1)));
    std::iota(first_rows.begin(), first_rows.end(), 0);
    split.train = subset(split.train, first_rows);
    return split;
  }
  if (name == "a9a") return a9a(folder);
  return exists(folder / (name + ".csv")) ? regression(folder, name) : classification(folder, name);
}

inline bool is_regression(const std::string& name) {
  return name == "concrete" || name == "abalone" || name == "california_housing";
}

/// Regression as above. Classes use the test file if there is one, else 10 stratified folds.
inline std::vector<Split> standardized_splits(const std::filesystem::path& folder,
                                              const std::string& name) {
  if (is_regression(name)) return {regression(folder, name)};
  std::vector<Split> splits;
  if (exists(folder / (name + ".csv"))) {
    const Dataset data = kmlp::read_csv(folder / (name + ".csv"));
    for (const kmlp::Fold& fold : kmlp::stratified_folds(data.targets, 10))
      splits.push_back({subset(data, fold.train), subset(data, fold.test)});
  } else {
    splits.push_back(classification(folder, name));
  }
  for (Split& split : splits) scale_features(split, kmlp::StandardScaler{});
  return splits;
}

/// Two files of raw doubles, PREFIX.train and PREFIX.test: the width, then rows with the target
/// last.
inline void write_for_peers(const Split& split, const std::string& prefix) {
  for (const auto& [part, suffix] : {std::pair{&split.train, ".train"}, {&split.test, ".test"}}) {
    std::vector<double> numbers{static_cast<double>(part->features.cols() + 1)};
    for (Index row = 0; row < part->rows(); ++row) {
      numbers.insert(numbers.end(), part->features.row(row).begin(), part->features.row(row).end());
      numbers.push_back(part->targets[row]);
    }
    kmlp::replace_file(prefix + suffix,
                       {reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size()});
  }
}

}  // namespace bench
