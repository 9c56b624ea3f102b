#pragma once
#include <kmlp/preprocessing/scalers.hpp>
#include <string>
#include <variant>

namespace kmlp {

/// A scaler chosen at run time, `StandardScaler` by default. Its files are those of the one held.
class AnyScaler {
 public:
  using Samples = MatrixView<double>;
  using Alternatives = std::variant<StandardScaler, MinMaxScaler>;

  AnyScaler() = default;
  AnyScaler(StandardScaler scaler) : held_(std::move(scaler)) {}
  AnyScaler(MinMaxScaler scaler) : held_(std::move(scaler)) {}

  /// Calls `action` with the scaler held.
  template <class Action>
  decltype(auto) visit(Action&& action) const {
    return std::visit(action, held_);
  }

  [[nodiscard]] std::string_view name() const {
    return std::visit([](const auto& scaler) { return scaler.name; }, held_);
  }

  void fit(const Samples& samples, const FitControl& control = {}) {
    std::visit([&](auto& scaler) { scaler.fit(samples, control); }, held_);
  }

  void fit(const BatchSource& source, const FitControl& control = {}) {
    std::visit([&](auto& scaler) { scaler.fit(source, control); }, held_);
  }

  [[nodiscard]] bool is_fitted() const { return base().is_fitted(); }
  [[nodiscard]] bool takes_any_width() const { return base().takes_any_width(); }
  [[nodiscard]] Index feature_count() const { return base().feature_count(); }
  [[nodiscard]] const std::vector<ColumnScale>& columns() const { return base().columns(); }
  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return base().transform(samples);
  }
  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return base().inverse_transform(scaled);
  }
  [[nodiscard]] std::span<const double> transform_one(const VectorView<double>& x,
                                                      detail::SmallBuffer<double>& buffer) const {
    return base().transform_one(x, buffer);
  }

 private:
  friend detail::Access;

  [[nodiscard]] const detail::ColumnScaler& base() const {
    return std::visit([](const auto& scaler) -> const detail::ColumnScaler& { return scaler; },
                      held_);
  }

  void save(const detail::StateWriter& out) const {
    std::visit([&](const auto& scaler) { out("", scaler); }, held_);
  }
  void load(const detail::StateReader& in) {
    if (in.get<std::string>("") == MinMaxScaler::name) {
      held_ = in.get<MinMaxScaler>("");
    } else {
      held_ = in.get<StandardScaler>("");
    }
  }

  Alternatives held_;
};

}  // namespace kmlp
