#pragma once
#include <kmlp/detail/gram/queries.hpp>
#include <kmlp/detail/simd/forms.hpp>
#include <memory>

namespace kmlp::detail {

template <class Scalar>
class Landmarks;

/// What the engine must know of a kernel to lay out its samples and plan its work.
struct KernelTraits {
  SampleKind samples = SampleKind::features;
  Form form = Form::general;
  bool takes_panels = false;  ///< Whether it is vectorised, and so wants dense samples in panels.
  bool is_linear = false;     ///< Whether it is the built-in `Linear`.
};

template <class Scalar>
class BlockKernel;

template <class Scalar>
using BlockKernelPtr = std::shared_ptr<const BlockKernel<Scalar>>;

/// A kernel of the distance, for computing in float.
struct FloatKernel {
  BlockKernelPtr<float> kernel{};  ///< Null if there is none.
  double width = 0;                ///< About the distance at which it has fallen to a half.
};

/// A kernel without its type. Each virtual call does a block of work, so all code above this
/// interface is compiled once for all kernels at no cost in speed. `make_block_kernel` in
/// kernel_adapter.hpp makes one from a kernel policy.
template <class Scalar>
class BlockKernel {
 public:
  explicit BlockKernel(const KernelTraits& traits) : traits_(traits) {}
  BlockKernel(const BlockKernel&) = delete;
  BlockKernel& operator=(const BlockKernel&) = delete;
  virtual ~BlockKernel() = default;

  [[nodiscard]] const KernelTraits& traits() const { return traits_; }

  /// Fills the tile with the kernel's values against `landmarks`.
  virtual void fill(const Landmarks<Scalar>& landmarks, const Tile<Scalar>& tile) const = 0;

  /// Unless the form is general, turns dot products or squared distances into values, in place.
  /// `cols` is whole panels.
  virtual void apply(Scalar* /*sums*/, Index /*rows*/, Index /*cols*/, Index /*stride*/) const {}

  /// Writes k(x, x) for the samples [first, last).
  virtual void diagonal(const AnySamples<Scalar>& samples, Index first, Index last,
                        Scalar* out) const = 0;

  [[nodiscard]] virtual FloatKernel in_float() const { return {}; }

  /// For a kernel on objects, a `std::vector` with copies of some of them.
  [[nodiscard]] virtual std::shared_ptr<const void> copy_objects(
      const AnySamples<Scalar>& /*samples*/, std::span<const Index> /*rows*/) const {
    return nullptr;
  }

 private:
  KernelTraits traits_;
};

}  // namespace kmlp::detail
