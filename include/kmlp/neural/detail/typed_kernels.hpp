#pragma once
#include <kmlp/detail/model/state.hpp>
#include <kmlp/extend/search_space.hpp>
#include <kmlp/kernels/setting.hpp>
#include <kmlp/neural/detail/make_passes.hpp>
#include <optional>
#include <utility>

/// The part of a neural model that knows the types of its kernels.
namespace kmlp::detail {

/// A layer's kernel as it was asked for, and as the last fit chose it.
template <class Kernel>
struct TypedKernel {
  KernelSetting<Kernel> setting;
  std::optional<Kernel> chosen{};

  [[nodiscard]] const Kernel& current() const { return chosen ? *chosen : setting.given(); }

  /// Takes over a kernel that a fit has chosen, if it has chosen one.
  void keep(std::optional<Kernel>& kernel) {
    if (kernel) chosen.emplace(std::move(*kernel));
  }

  void save(const StateWriter& out, std::string_view setting_key, std::string_view key) const {
    out(setting_key, setting);
    out(key, current());
  }
  void load(const StateReader& in, std::string_view setting_key, std::string_view key) {
    validate_kernel(chosen.emplace(in.get<Kernel>(key)));
    in(setting_key, setting);
  }

  /// Puts the axes of the current kernel's widths before those of `space`.
  void add_axes(extend::SearchSpace& space) const {
    const auto axes = extend::kernel_axes(values_within(current(), "kernel"));
    space.axes.insert(space.axes.begin(), axes.begin(), axes.end());
  }
};

/// The two kernels of a network.
template <class InputKernel, class HiddenKernel, class Scalar>
struct NetworkKernels {
  TypedKernel<InputKernel> input;
  TypedKernel<HiddenKernel> hidden;

  /// Calls `train(choose)`, where `choose` is a `ChooseKernel`, and returns its result. The kernels
  /// that it chose are kept only if it does not throw.
  auto choose_in(const auto& train) {
    std::optional<InputKernel> new_input;
    std::optional<HiddenKernel> new_hidden;
    auto result = train(Chooser{*this, new_input, new_hidden});
    input.keep(new_input);
    hidden.keep(new_hidden);
    return result;
  }

  /// The passes for the current kernels.
  [[nodiscard]] SharedPasses<Scalar> passes() const {
    validate_kernel(input.current());
    validate_kernel(hidden.current());
    return make_passes<Scalar>(input.current(), hidden.current());
  }

  /// The engine's search space, and the width of the input kernel around what the data suggests.
  [[nodiscard]] extend::SearchSpace search_space(const auto& engine, const auto&... data) const {
    NetworkKernels probe{{from_data(input.current())}, {hidden.setting}};
    auto found =
        probe.choose_in([&](const auto& choose) { return engine.search_space(data..., choose); });
    if (found.includes_kernel) probe.input.add_axes(found.space);
    return found.space;
  }

  void forget() {
    input.chosen.reset();
    hidden.chosen.reset();
  }

  void save(const StateWriter& out) const {
    out("scalar", scalar_name<Scalar>);
    input.save(out, "setting", "kernel");
    hidden.save(out, "hidden_setting", "hidden_kernel");
  }
  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    input.load(in, "setting", "kernel");
    hidden.load(in, "hidden_setting", "hidden_kernel");
  }

 private:
  struct Chooser {
    const NetworkKernels& kernels;
    std::optional<InputKernel>& input;
    std::optional<HiddenKernel>& hidden;

    SharedPasses<Scalar> operator()(KernelRole role, FunctionRef<DataScale()> scale) const {
      if (role == KernelRole::input) {
        input.emplace(kernels.input.setting.resolve(scale));
      } else {
        hidden.emplace(kernels.hidden.setting.resolve(scale));
      }
      return make_passes<Scalar>(input ? *input : kernels.input.current(),
                                 hidden ? *hidden : kernels.hidden.current());
    }
  };
};

/// The kernel of a single-layer learner, with the same calls.
template <class Kernel, class Scalar>
struct SingleLayerKernel {
  TypedKernel<Kernel> only;

  auto choose_in(const auto& train) {
    std::optional<Kernel> kernel;
    auto result = train([&](FunctionRef<DataScale()> scale) {
      return make_layer_passes<Scalar>(kernel.emplace(only.setting.resolve(scale)));
    });
    only.keep(kernel);
    return result;
  }

  [[nodiscard]] SharedLayerPasses<Scalar> passes() const {
    return make_layer_passes<Scalar>(only.current());
  }

  [[nodiscard]] extend::SearchSpace search_space(const auto& engine, const auto&... data) const {
    SingleLayerKernel probe{{from_data(only.current())}};
    extend::SearchSpace space =
        probe.choose_in([&](const auto& choose) { return engine.search_space(data..., choose); });
    probe.only.add_axes(space);
    return space;
  }

  void forget() { only.chosen.reset(); }

  void save(const StateWriter& out) const {
    out("scalar", scalar_name<Scalar>);
    only.save(out, "setting", "kernel");
  }
  void load(const StateReader& in) {
    in.expect("scalar", scalar_name<Scalar>);
    only.load(in, "setting", "kernel");
  }
};

}  // namespace kmlp::detail
