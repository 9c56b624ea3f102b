#pragma once
#include <array>
#include <kmlp/core/error.hpp>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/detail/util/parameter_list.hpp>
#include <kmlp/kernels/concepts.hpp>
#include <kmlp/kernels/laplacian.hpp>
#include <kmlp/kernels/laplacian_l1.hpp>
#include <kmlp/kernels/linear.hpp>
#include <kmlp/kernels/logistic.hpp>
#include <kmlp/kernels/matern.hpp>
#include <kmlp/kernels/periodic.hpp>
#include <kmlp/kernels/polynomial.hpp>
#include <kmlp/kernels/rational_quadratic.hpp>
#include <kmlp/kernels/rbf.hpp>
#include <kmlp/kernels/tanh.hpp>
#include <string_view>
#include <variant>
#include <vector>

namespace kmlp {
namespace detail {
template <class K, class Variant>
inline constexpr bool is_alternative = false;
template <class K, class... Kernels>
inline constexpr bool is_alternative<K, std::variant<Kernels...>> =
    (std::same_as<K, Kernels> || ...);

template <class... Kernels>
[[nodiscard]] auto one_of_each(const std::variant<Kernels...>& /*any*/) {
  return std::array{std::variant<Kernels...>(Kernels{})...};
}
}  // namespace detail

/// A built-in kernel chosen at run time, RBF by default. Models branch on it once for a block or a
/// layer, never for an element.
class AnyKernel {
 public:
  /// The kernels that it can hold.
  using Alternatives = std::variant<RBF, Linear, Polynomial, Tanh, Logistic, Laplacian, Matern32,
                                    Matern52, RationalQuadratic, Periodic, LaplacianL1>;

  AnyKernel() = default;

  /// Holds a copy of `kernel`.
  template <class Kernel>
    requires detail::is_alternative<Kernel, Alternatives>
  AnyKernel(const Kernel& kernel) : held_(kernel) {}

  /// Calls `action` with the kernel held.
  template <class Action>
  decltype(auto) visit(Action&& action) const {
    return std::visit(action, held_);
  }

  /// The kernel held if it is a `Kernel`, else null.
  template <class Kernel>
  [[nodiscard]] const Kernel* get_if() const {
    return std::get_if<Kernel>(&held_);
  }

  /// The name of the kernel held.
  [[nodiscard]] std::string_view name() const {
    return visit([](const auto& kernel) { return kernel.name; });
  }

  /// The kernel of that name, with its default parameters.
  [[nodiscard]] static AnyKernel named(std::string_view name) {
    AnyKernel kernel;
    if (kernel.hold_named(name)) return kernel;
    std::vector<std::string_view> known;
    for (const Alternatives& candidate : detail::one_of_each(kernel.held_)) {
      kernel.held_ = candidate;
      known.push_back(kernel.name());
    }
    throw InvalidParameter("there is no kernel named ", detail::in_quotes(name), "; choose from ",
                           detail::comma_list(known));
  }

  /// k(w, x).
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] Scalar value(const W& w, const X& x) const {
    return visit([&](const auto& kernel) { return kernel.value(w, x); });
  }
  /// dk/dw.
  template <class W, class X, class Scalar = typename W::Scalar>
  [[nodiscard]] ColumnVector<Scalar> weight_gradient(const W& w, const X& x) const {
    return visit([&](const auto& kernel) { return kernel.weight_gradient(w, x); });
  }

  /// Lists the parameters by name, for files and searches.
  static void parameters(auto& self, auto&& visit) {
    std::visit([&](auto& kernel) { kernel.parameters(kernel, visit); }, self.held_);
  }
  /// Chooses the scale from the data.
  void adapt(const DataScale& scale) {
    std::visit([&](auto& kernel) { detail::adapt_kernel(kernel, scale); }, held_);
  }
  /// Throws `InvalidParameter` for a value out of range.
  void validate() const {
    visit([](const auto& kernel) { detail::validate_kernel(kernel); });
  }

 private:
  friend detail::Access;
  friend detail::ParameterList;

  /// Takes the kernel of that name with its default parameters, and returns whether there is one.
  [[nodiscard]] bool hold_named(std::string_view wanted) {
    for (const Alternatives& candidate : detail::one_of_each(held_)) {
      held_ = candidate;
      if (name() == wanted) return true;
    }
    return false;
  }

  void list_parameters(detail::ParameterList& list, const std::string& path) const {
    visit([&](const auto& kernel) { list.add(path, kernel); });
  }

  /// As the kernel held, so that either type opens the other's files.
  void save(const auto& out) const {
    visit([&](const auto& kernel) { out("", kernel); });
  }
  void load(const auto& in) {
    const auto saved = in.template get<std::string>("");
    if (!hold_named(saved)) {
      throw FileError("there is no kernel named ", detail::in_quotes(saved),
                      " among the built-in ones; load the model by its own type");
    }
    std::visit([&](auto& kernel) { in("", kernel); }, held_);
  }

  Alternatives held_;
};

}  // namespace kmlp
