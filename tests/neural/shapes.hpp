#pragma once
#include <kmlp/kernels/any_kernel.hpp>
#include <kmlp/neural/detail/kernel_shape.hpp>
#include <kmlp/neural/detail/make_passes.hpp>

namespace kmlp::test {

/// The shape that a network sees in a kernel on vectors of `size` elements.
template <class Scalar>
detail::KernelShape shape_of(const AnyKernel& kernel, Index size) {
  return detail::shape_of(*detail::make_passes<Scalar>(kernel, kernel), detail::KernelRole::input,
                          size);
}

}  // namespace kmlp::test
