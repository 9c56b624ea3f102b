#pragma once
#include <kmlp/detail/gram/cache.hpp>
#include <memory>
#include <span>

namespace kmlp::detail {

/// The kernel matrices that the solver reads: the exact one, and for a model in double perhaps a
/// rough one in float, with which it does most of its work. The one that it reads most stands
/// behind a cache, if its values are slow to compute.
template <class Scalar>
class SolverGram {
 public:
  /// For `group_of`, see `CachedGram`.
  SolverGram(const GramSource<Scalar>& source, double megabytes, std::span<const int> group_of)
      : source_(source), rough_(source.rough()) {
    if (rough_.gram) {
      if (!rough_.gram->is_cheap())
        rough_cache_ = std::make_unique<CachedGram<float>>(*rough_.gram, megabytes, group_of);
    } else if (!source.is_cheap()) {
      cache_ = std::make_unique<CachedGram<Scalar>>(source, megabytes, group_of);
    }
  }

  [[nodiscard]] const GramSource<Scalar>& exact() const { return cache_ ? *cache_ : source_; }

  /// Null if there is none.
  [[nodiscard]] const GramSource<float>* rough() const {
    return rough_cache_ ? rough_cache_.get() : rough_.gram.get();
  }
  /// `RoughGram::roundings`
  [[nodiscard]] double roundings() const { return rough_.roundings; }

  /// A cache serves one solver at a time.
  [[nodiscard]] bool serves_many_solvers() const { return !cache_ && !rough_cache_; }

 private:
  const GramSource<Scalar>& source_;
  RoughGram rough_;
  std::unique_ptr<CachedGram<Scalar>> cache_;
  std::unique_ptr<CachedGram<float>> rough_cache_;
};

}  // namespace kmlp::detail
