#pragma once
#include <cmath>
#include <kmlp/core/dataset.hpp>
#include <kmlp/detail/gram/landmarks.hpp>
#include <kmlp/detail/simd/dispatch.hpp>
#include <kmlp/kernels/detail/kernel_loops.hpp>
#include <kmlp/kernels/linear.hpp>
#include <kmlp/kernels/setting.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace kmlp {
class KernelFormula;
}  // namespace kmlp

/// From a kernel policy to a `BlockKernel`. This is all of a dual model's arithmetic that is
/// compiled for each type of kernel.
namespace kmlp::detail {

template <class Scalar, class Kernel>
[[nodiscard]] BlockKernelPtr<Scalar> make_block_kernel(const Kernel& kernel);

/// One sparse row after another as a dense vector, for a kernel that has no fast form.
template <class Scalar>
class Unpacker {
 public:
  explicit Unpacker(Index features) : dense_(static_cast<std::size_t>(features)) {}

  [[nodiscard]] const Scalar* operator()(Entries<Scalar> row) {
    for (const auto [column, value] : std::exchange(last_, row)) dense_[column] = 0;
    for (const auto [column, value] : row) dense_[column] = value;
    return dense_.data();
  }

 private:
  std::vector<Scalar> dense_;
  Entries<Scalar> last_;
};

/// A kernel on rows of features.
template <class Kernel, class Scalar>
class FeatureKernel final : public BlockKernel<Scalar> {
 public:
  explicit FeatureKernel(const Kernel& kernel)
      : BlockKernel<Scalar>(
            {SampleKind::features, form, takes_panels, std::same_as<Kernel, Linear>}),
        kernel_(kernel) {}

  void fill(const Landmarks<Scalar>& landmarks, const Tile<Scalar>& tile) const override {
    if constexpr (form != Form::general) {
      // k = f(w.x) or f(|w - x|^2): first the sums, by a matrix product, and then f.
      landmarks.template sums<form>(tile);
      apply(tile.out, tile.rows(), tile.last - tile.first, tile.stride);
    } else if (landmarks.is_sparse()) {
      fill_from_sparse(landmarks, tile);
    } else {
      fill_from_dense(landmarks, tile);
    }
  }

  void apply([[maybe_unused]] Scalar* sums, [[maybe_unused]] Index rows,
             [[maybe_unused]] Index cols, [[maybe_unused]] Index stride) const override {
    if constexpr (form != Form::general)
      tuned<sums_to_values<Kernel, Scalar>>(kernel_, sums, rows, cols, stride);
  }

  void diagonal(const AnySamples<Scalar>& samples, Index first, Index last,
                Scalar* out) const override {
    const FeatureView<Scalar>& rows = samples.numbers();
    if (!rows.is_sparse()) {
      for (Index row = first; row < last; ++row)
        *out++ = value_with_itself(rows.dense().row_data(row), rows.cols());
    } else if constexpr (form != Form::general) {
      // A function of the dot product or the distance sees no more of x than its length.
      for (Index row = first; row < last; ++row) {
        const Scalar length = std::sqrt(squared_norm(rows.sparse()[row]));
        *out++ = value_with_itself(&length, 1);
      }
    } else {
      Unpacker<Scalar> unpack(rows.cols());
      for (Index row = first; row < last; ++row)
        *out++ = value_with_itself(unpack(rows.sparse()[row]), rows.cols());
    }
  }

  [[nodiscard]] FloatKernel in_float() const override {
    if constexpr (std::same_as<Scalar, double> && falls_with_distance<Kernel>) {
      // Within these widths, neither the kernel's parameters nor a squared distance overflow.
      constexpr int extreme_power = 20;
      for (int power = -extreme_power; power <= extreme_power; ++power) {
        const double width = std::ldexp(1.0, power);
        if (value_at(kernel_, width * width) > 0.5) continue;
        if (power > -extreme_power) return {make_block_kernel<float>(kernel_), width};
        break;
      }
    }
    return {};
  }

 private:
  static constexpr Form form = value_form<Kernel, Scalar>;
  static constexpr bool takes_panels = form != Form::general || Lanes::serve<Kernel>();

  [[nodiscard]] Scalar value(const Scalar* w, const Scalar* x, Index features) const {
    // The vectors are copied only for a kernel that insists on Eigen's own vector type.
    using Borrowed = Eigen::Map<const ColumnVector<Scalar>>;
    using Vector =
        std::conditional_t<KernelPolicy<Kernel, Borrowed>, Borrowed, ColumnVector<Scalar>>;
    const Vector first = Borrowed(w, features);
    const Vector second = Borrowed(x, features);
    return static_cast<Scalar>(kernel_.value(first, second));
  }

  [[nodiscard]] Scalar value_with_itself(const Scalar* x, Index features) const {
    // A composed kernel's own `value` may allocate.
    if constexpr (form == Form::general && takes_panels)
      return Lanes::values(kernel_, Pairs<Scalar>{{x}, {x}, features}, nullptr)[0];
    return value(x, x, features);
  }

  void fill_from_sparse(const Landmarks<Scalar>& landmarks, const Tile<Scalar>& tile) const {
    Unpacker<Scalar> w(landmarks.features());
    Unpacker<Scalar> x(landmarks.features());
    tile.fill(landmarks.size(), [&](const Query<Scalar>& query, Index col) {
      return value(w(landmarks.sparse_row(col)), x(query.nonzeros()), landmarks.features());
    });
  }

  void fill_from_dense(const Landmarks<Scalar>& landmarks, const Tile<Scalar>& tile) const {
    if constexpr (takes_panels) {
      for (Index col = tile.first; col < tile.last; col += panel_width<Scalar>) {
        for (Index row = 0; row < tile.rows(); ++row) {
          tuned<panel_values<Kernel, Scalar>>(kernel_, tile.queries[row].numbers(),
                                              landmarks.panel_at(col), landmarks.features(),
                                              tile.at(row, col));
        }
      }
    } else {
      tile.fill(landmarks.size(), [&](const Query<Scalar>& query, Index col) {
        return value(landmarks.panel_at(col), query.numbers(), landmarks.features());
      });
    }
  }

  Kernel kernel_;
};

/// A kernel on samples of its own type.
template <class Kernel, class Scalar>
class ObjectKernel final : public BlockKernel<Scalar> {
  using Sample = typename Kernel::Sample;

 public:
  explicit ObjectKernel(const Kernel& kernel)
      : BlockKernel<Scalar>({SampleKind::objects}), kernel_(kernel) {}

  void fill(const Landmarks<Scalar>& landmarks, const Tile<Scalar>& tile) const override {
    const std::vector<Sample>& objects = landmarks.template objects<Sample>();
    tile.fill(landmarks.size(), [&](const Query<Scalar>& query, Index col) {
      return kernel_.value(objects[col], typed(query.sample));
    });
  }

  void diagonal(const AnySamples<Scalar>& samples, Index first, Index last,
                Scalar* out) const override {
    for (Index row = first; row < last; ++row) {
      const Sample& x = typed(samples.object(row));
      *out++ = static_cast<Scalar>(kernel_.value(x, x));
    }
  }

  [[nodiscard]] std::shared_ptr<const void> copy_objects(
      const AnySamples<Scalar>& samples, std::span<const Index> rows) const override {
    auto copies = std::make_shared<std::vector<Sample>>();
    copies->reserve(rows.size());
    for (const Index row : rows) copies->push_back(typed(samples.object(row)));
    return copies;
  }

 private:
  [[nodiscard]] static const Sample& typed(const void* object) {
    return *static_cast<const Sample*>(object);
  }

  Kernel kernel_;
};

/// Looks the values up in the queries, which are rows of a precomputed matrix.
template <class Scalar>
class PrecomputedKernel final : public BlockKernel<Scalar> {
 public:
  PrecomputedKernel() : BlockKernel<Scalar>({SampleKind::kernel_values}) {}

  void fill(const Landmarks<Scalar>& landmarks, const Tile<Scalar>& tile) const override {
    tile.fill(landmarks.size(), [&](const Query<Scalar>& query, Index col) {
      return query.numbers()[landmarks.matrix_column(col)];
    });
  }

  void diagonal(const AnySamples<Scalar>& samples, Index first, Index last,
                Scalar* out) const override {
    for (Index row = first; row < last; ++row) *out++ = samples.numbers().dense()(row, row);
  }
};

/// The `BlockKernel` for a copy of `kernel`. An `AnyKernel` gives that of the kernel it holds, and
/// so costs nothing from here on.
template <class Scalar, class Kernel>
[[nodiscard]] BlockKernelPtr<Scalar> make_block_kernel([[maybe_unused]] const Kernel& kernel) {
  // All kernels share one type of owner, which std::make_shared would compile for each of them.
  const auto owned = [](const BlockKernel<Scalar>* made) { return BlockKernelPtr<Scalar>(made); };
  if constexpr (requires { typename Kernel::Alternatives; }) {
    return kernel.visit([](const auto& held) { return make_block_kernel<Scalar>(held); });
  } else if constexpr (OnFeatures<Kernel>) {
    if constexpr (std::same_as<Kernel, KernelFormula>) {
      if (kernel.single() != nullptr) return make_block_kernel<Scalar>(*kernel.single());
    }
    return owned(new FeatureKernel<Kernel, Scalar>(kernel));
  } else if constexpr (OnObjects<Kernel>) {
    return owned(new ObjectKernel<Kernel, Scalar>(kernel));
  } else {
    return owned(new PrecomputedKernel<Scalar>());
  }
}

/// The kernel to fit on these samples.
template <class Kernel>
[[nodiscard]] Kernel resolve_on(const KernelSetting<Kernel>& setting,
                                [[maybe_unused]] const auto& samples,
                                [[maybe_unused]] const SampleWeights& weights) {
  return setting.resolve([&] {
    if constexpr (OnFeatures<Kernel>) return scale_of(samples, weights);
    return DataScale{};
  });
}

}  // namespace kmlp::detail

#ifdef KMLP_COMPILED
#include <kmlp/detail/gram/compiled_kernels.hpp>
#endif
