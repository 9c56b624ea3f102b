#pragma once
#include <kmlp/core/dataset.hpp>
#include <string>
#include <vector>

namespace kmlp {

/// Something in a data set that is allowed, but that often makes a model or its score misleading.
struct DataWarning {
  /// What a warning is about.
  enum class Kind {
    row_identifier,  ///< A column that numbers or names the rows, from which a model may learn
                     ///< their order.
    repeated_rows,   ///< Cross-validation then tests on rows that it has trained on.
    wild_cell,       ///< A value far beyond all others, such as -9999 for "missing".
    sorted_rows,     ///< This matters only where rows are learned in their order, as in a stream.
    small_weights,   ///< They shrink an SVM's C, and so switch it off.
    similar_text,    ///< Two labels or categories that look the same.
    beyond_float,    ///< A target whose digits a `float` model cannot resolve.
  };
  Kind kind = Kind::row_identifier;  ///< What it is about.
  std::string message{};             ///< It names the column or the cause, and says what to do.
};

/// Looks through `data` for the usual causes of a misleading result. It changes nothing, and takes
/// about as long as sorting each column.
///
///     for (const DataWarning& warning : data_warnings(data, Task::regression))
///       std::cerr << warning.message << '\n';
///
/// Throws `InvalidData` if the features, targets, weights and schema do not fit together, or if a
/// value is not finite.
[[nodiscard]] std::vector<DataWarning> data_warnings(const Dataset& data, Task task);

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/preprocessing/data_warnings.ipp>
#endif
