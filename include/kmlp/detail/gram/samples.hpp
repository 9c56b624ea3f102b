#pragma once
#include <concepts>
#include <cstddef>
#include <kmlp/core/feature_view.hpp>
#include <kmlp/core/weights.hpp>
#include <kmlp/kernels/precomputed.hpp>
#include <optional>

namespace kmlp::detail {

/// What a kernel compares.
enum class SampleKind {
  features,       ///< Rows of numbers, dense or sparse.
  kernel_values,  ///< Rows of a precomputed kernel matrix.
  objects,        ///< Values of the kernel's own type `Sample`, such as strings.
};

template <class Kernel>
concept OnObjects = requires { typename Kernel::Sample; };

template <class Kernel>
concept OnFeatures = !OnObjects<Kernel> && !std::same_as<Kernel, Precomputed>;

template <class Kernel>
inline constexpr SampleKind sample_kind = OnFeatures<Kernel>  ? SampleKind::features
                                          : OnObjects<Kernel> ? SampleKind::objects
                                                              : SampleKind::kernel_values;

/// The types in which a model with this kernel takes many samples, and one.
template <class Kernel, class Scalar>
struct SampleTypes {
  using Many = std::conditional_t<OnFeatures<Kernel>, FeatureView<Scalar>, MatrixView<Scalar>>;
  using One = VectorView<Scalar>;
};
template <OnObjects Kernel, class Scalar>
struct SampleTypes<Kernel, Scalar> {
  using Many = SampleView<typename Kernel::Sample>;
  using One = typename Kernel::Sample;
};
template <class Kernel, class Scalar>
using SamplesFor = typename SampleTypes<Kernel, Scalar>::Many;
template <class Kernel, class Scalar>
using OneSampleFor = typename SampleTypes<Kernel, Scalar>::One;

/// Samples of any kind, as the engine sees them: numbers, or objects that only the kernel can read.
/// It borrows what its argument borrows, and a `MatrixView` itself.
template <class Scalar>
class AnySamples {
 public:
  AnySamples(const FeatureView<Scalar>& numbers) : rows_(numbers.rows()), numbers_(numbers) {}
  AnySamples(const MatrixView<Scalar>& numbers) : rows_(numbers.rows()), numbers_(numbers) {}
  template <class Sample>
  AnySamples(const SampleView<Sample>& objects)
      : rows_(objects.rows()), first_object_(objects.row_data(0)), object_size_(sizeof(Sample)) {}

  [[nodiscard]] Index rows() const { return rows_; }

  [[nodiscard]] bool has_numbers() const { return numbers_.has_value(); }

  /// Not for objects.
  [[nodiscard]] const FeatureView<Scalar>& numbers() const { return *numbers_; }

  /// Only for objects.
  [[nodiscard]] const void* object(Index row) const {
    return static_cast<const std::byte*>(first_object_) + row * object_size_;
  }

  [[nodiscard]] AnySamples objects_between(Index first, Index last) const {
    AnySamples part = *this;
    part.rows_ = last - first;
    part.first_object_ = object(first);
    return part;
  }

  /// Throws `InvalidData` unless a kernel of that `kind` can be trained on these samples.
  void check_for_training(SampleKind kind) const;

 private:
  Index rows_;
  std::optional<FeatureView<Scalar>> numbers_;
  const void* first_object_ = nullptr;
  Index object_size_ = 0;
};

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/gram/samples.ipp>
#endif
