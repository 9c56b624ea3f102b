#pragma once
#include <kmlp/preprocessing/any_scaler.hpp>
#include <string>

namespace kmlp {

KMLP_INLINE std::string_view AnyScaler::name() const {
  return visit([](const auto& scaler) { return scaler.name; });
}

KMLP_INLINE void AnyScaler::fit(const Samples& samples, const FitControl& control) {
  std::visit([&](auto& scaler) { scaler.fit(samples, control); }, held_);
}

KMLP_INLINE void AnyScaler::fit(const BatchSource& source, const FitControl& control) {
  std::visit([&](auto& scaler) { scaler.fit(source, control); }, held_);
}

KMLP_INLINE const detail::ColumnMaps& AnyScaler::maps() const {
  return *visit([](const auto& scaler) { return &detail::ColumnMaps::of(scaler); });
}

KMLP_INLINE void AnyScaler::expect_schema(const Schema& schema) {
  std::visit([&](auto& scaler) { detail::Access::expect_schema(scaler, schema); }, held_);
}

KMLP_INLINE void AnyScaler::save(const detail::StateWriter& out) const {
  visit([&](const auto& scaler) { out("", scaler); });
}

KMLP_INLINE void AnyScaler::load(const detail::StateReader& in) {
  const auto saved = in.get<std::string>("");
  if (saved == MinMaxScaler::name) {
    held_.emplace<MinMaxScaler>(in.get<MinMaxScaler>(""));
  } else if (saved == RobustScaler::name) {
    held_.emplace<RobustScaler>(in.get<RobustScaler>(""));
  } else if (saved == RankScaler::name) {
    held_.emplace<RankScaler>(in.get<RankScaler>(""));
  } else {
    held_.emplace<StandardScaler>(in.get<StandardScaler>(""));
  }
}

}  // namespace kmlp
