#pragma once
#include <functional>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/util/ranks.hpp>
#include <utility>

namespace kmlp {
namespace detail {
class Stream;
}  // namespace detail

/// Rows that come in batches, as often as they are asked for: data that need not fit in memory.
/// `csv_batches` and `libsvm_batches` make one from a file.
class BatchSource {
 public:
  /// What is called with each batch.
  using Visit = std::function<void(const Dataset&)>;

  /// `pass(visit)` must call `visit` for one batch after another, with the same rows every time.
  explicit BatchSource(std::function<void(const Visit&)> pass, Schema schema = {})
      : pass_(std::move(pass)), schema_(std::move(schema)) {}

  /// One pass, from the first row. A batch lasts for one call of `visit`.
  void for_each(const Visit& visit) const { pass_(visit); }

  /// What the columns of the batches stand for.
  [[nodiscard]] const Schema& schema() const { return schema_; }

 private:
  friend detail::Stream;

  std::function<void(const Visit&)> pass_;
  Schema schema_;
  const detail::Ranks* ranks_ = &detail::Ranks::alone();
};

}  // namespace kmlp
