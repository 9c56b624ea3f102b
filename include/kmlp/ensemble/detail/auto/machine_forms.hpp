#pragma once
#include <array>
#include <cstdint>
#include <kmlp/kernels/laplacian.hpp>
#include <kmlp/kernels/laplacian_l1.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/regression/detail/rfm/machine_model.hpp>
#include <optional>
#include <string_view>

namespace kmlp::detail {

/// A kind of kernel machine within an `AutoModel`. Each is the best on some tables.
struct MachineForm {
  enum class Kernel : std::uint8_t { laplacian, laplacian_l1, rbf };

  std::string_view name;
  Kernel kernel;
  std::optional<MetricShape> shape;  ///< Unset if it learns no metric.

  /// Calls `action` with the kernel of this form and that gamma.
  [[nodiscard]] auto with_kernel(double gamma, const auto& action) const {
    if (kernel == Kernel::laplacian) return action(Laplacian{gamma});
    if (kernel == Kernel::laplacian_l1) return action(LaplacianL1{gamma});
    return action(RBF{gamma});
  }

  [[nodiscard]] bool suits(const CountedRows& data) const {
    // With more rows, a learned metric is always the better one.
    constexpr Index most_rows_without_metric = 2000;
    if (!shape) return data.size() <= most_rows_without_metric;
    return shape == MetricShape::diagonal || suits_full_metric(data.features.cols());
  }
};

/// Model files hold positions in this list.
inline constexpr std::array machine_forms{
    MachineForm{"feature machine with a diagonal metric", MachineForm::Kernel::laplacian,
                MetricShape::diagonal},
    MachineForm{"feature machine with the L1 distance", MachineForm::Kernel::laplacian_l1,
                MetricShape::diagonal},
    MachineForm{"feature machine with a full metric", MachineForm::Kernel::laplacian,
                MetricShape::full},
    MachineForm{"kernel ridge regression", MachineForm::Kernel::rbf, std::nullopt}};

}  // namespace kmlp::detail
