#pragma once
#include <concepts>
#include <kmlp/preprocessing/robust_scalers.hpp>
#include <kmlp/preprocessing/scalers.hpp>
#include <variant>

namespace kmlp {

/// A scaler chosen at run time, `StandardScaler` by default. Its files are those of the one held.
///
///     AnyScaler scaler = to_range ? AnyScaler(MinMaxScaler{}) : AnyScaler(StandardScaler{});
///     Pipeline model(scaler, SVC<RBF>{});
class AnyScaler {
 public:
  /// What `fit` takes: a row for each sample.
  using Samples = MatrixView<double>;
  /// The scalers that it can hold.
  using Alternatives = std::variant<StandardScaler, MinMaxScaler, RobustScaler, RankScaler>;

  AnyScaler() = default;
  /// Holds that scaler, fitted or not.
  AnyScaler(StandardScaler scaler) : held_(std::move(scaler)) {}
  /// Likewise.
  AnyScaler(MinMaxScaler scaler) : held_(std::move(scaler)) {}
  /// Likewise.
  AnyScaler(RobustScaler scaler) : held_(std::move(scaler)) {}
  /// Likewise.
  AnyScaler(RankScaler scaler) : held_(std::move(scaler)) {}

  /// Calls `action` with the scaler held. It need take only the first two alternatives, and then
  /// gets an `InvalidParameter` for the others.
  template <class Action>
  decltype(auto) visit(Action&& action) const {
    if (const auto* scaler = std::get_if<MinMaxScaler>(&held_)) return action(*scaler);
    if constexpr (std::invocable<Action&, const RobustScaler&>) {
      if (const auto* scaler = std::get_if<RobustScaler>(&held_)) return action(*scaler);
    }
    if constexpr (std::invocable<Action&, const RankScaler&>) {
      if (const auto* scaler = std::get_if<RankScaler>(&held_)) return action(*scaler);
    }
    if (const auto* scaler = std::get_if<StandardScaler>(&held_)) return action(*scaler);
    throw InvalidParameter("the action of AnyScaler::visit does not take a ", name());
  }

  /// That of the scaler held.
  [[nodiscard]] std::string_view name() const;

  /// Fits from scratch, counting sample weights. A `BatchSource` is read once.
  void fit(const Samples& samples, const FitControl& control = {});
  /// The same from batches.
  void fit(const BatchSource& source, const FitControl& control = {});

  /// Whether a fit has succeeded.
  [[nodiscard]] bool is_fitted() const { return maps().is_fitted(); }

  /// The linear part of each column's map. This and the calls below throw `NotFitted` before a fit.
  [[nodiscard]] const std::vector<ColumnScale>& columns() const { return maps().columns(); }
  /// The number of columns that it takes.
  [[nodiscard]] Index feature_count() const { return std::ssize(columns()); }

  /// The scaled samples, and back.
  [[nodiscard]] RowMatrix<double> transform(const Samples& samples) const {
    return maps().apply(samples);
  }
  /// The inverse of `transform`.
  [[nodiscard]] RowMatrix<double> inverse_transform(const Samples& scaled) const {
    return maps().undo(scaled);
  }

  /// True of a scaler from LIBSVM's range file, for which absent features are 0 and surplus ones
  /// are dropped.
  [[nodiscard]] bool takes_any_width() const { return maps().takes_any_width(); }

 private:
  friend detail::Access;
  friend detail::ColumnMaps;

  [[nodiscard]] const detail::ColumnMaps& maps() const;
  void expect_schema(const Schema& schema);
  void save(const detail::StateWriter& out) const;
  void load(const detail::StateReader& in);

  Alternatives held_;
};

}  // namespace kmlp

#ifndef KMLP_COMPILED
#include <kmlp/preprocessing/any_scaler.ipp>
#endif
