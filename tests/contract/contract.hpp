#pragma once
// The rules that every model keeps. A model joins through one call of `check_model_contract`.
#include <kmlp/core/model.hpp>
#include <kmlp/core/threads.hpp>
#include <kmlp/io/model_file.hpp>
#include <kmlp/selection/metrics.hpp>

#include "support/data.hpp"

namespace kmlp::test {

/// The calls of a model behind plain types, so that the checks are compiled once for all models.
class Subject {
 public:
  Subject() = default;
  Subject(const Subject&) = default;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  [[nodiscard]] virtual std::unique_ptr<Subject> copy() const = 0;
  [[nodiscard]] virtual Task task() const = 0;
  [[nodiscard]] virtual bool is_fitted() const = 0;
  [[nodiscard]] virtual FitReport report() const = 0;
  [[nodiscard]] virtual Schema schema() const = 0;
  [[nodiscard]] virtual std::vector<int> classes() const = 0;
  virtual FitReport fit(const Matrix& x, const Vector& y, const FitControl& control) = 0;
  virtual FitReport fit(const Dataset& data) = 0;
  [[nodiscard]] virtual Matrix predict(const Matrix& x) const = 0;
  [[nodiscard]] virtual Matrix predict(const Dataset& data) const = 0;
  [[nodiscard]] virtual double predict_one(const Matrix& x) const = 0;
  [[nodiscard]] virtual std::string bytes() const = 0;
  virtual void load(const std::string& bytes) = 0;
  virtual void set(const Parameters& values) = 0;
};

template <Model M>
class SubjectOf final : public Subject {
 public:
  explicit SubjectOf(M model) : model_(std::move(model)) {}

  [[nodiscard]] std::unique_ptr<Subject> copy() const override {
    return std::make_unique<SubjectOf>(model_);
  }
  [[nodiscard]] Task task() const override { return M::task; }
  [[nodiscard]] bool is_fitted() const override { return model_.is_fitted(); }
  [[nodiscard]] FitReport report() const override { return model_.report(); }
  [[nodiscard]] Schema schema() const override { return model_.schema(); }
  [[nodiscard]] std::vector<int> classes() const override {
    if constexpr (Classifier<M>) return model_.classes();
    return {};
  }
  FitReport fit(const Matrix& x, const Vector& y, const FitControl& control) override {
    if constexpr (!detail::has_targets(M::task)) {
      return model_.fit(x, control);
    } else {
      return model_.fit(x, y, control);
    }
  }
  FitReport fit(const Dataset& data) override { return model_.fit(data); }
  [[nodiscard]] Matrix predict(const Matrix& x) const override {
    return MatrixView<double>(model_.predict(x)).matrix();
  }
  [[nodiscard]] Matrix predict(const Dataset& data) const override {
    return MatrixView<double>(model_.predict(data)).matrix();
  }
  [[nodiscard]] double predict_one(const Matrix& x) const override {
    const auto result = model_.predict_one(x);
    if constexpr (std::is_arithmetic_v<decltype(result)>) {
      return static_cast<double>(result);
    } else {
      return static_cast<double>(result[0]);
    }
  }

  [[nodiscard]] std::string bytes() const override { return to_bytes(model_); }
  void load(const std::string& bytes) override { model_ = from_bytes<M>(bytes); }
  void set(const Parameters& values) override { model_ = with_parameters(model_, values); }

 private:
  M model_;
};

/// `serial` and `threaded` are the same unfitted model with 1 and with 3 threads.
void check_contract(const Subject& serial, const Subject& threaded);

/// `make(threads)` returns the model.
void check_model_contract(const auto& make) {
  check_contract(SubjectOf(make(1)), SubjectOf(make(3)));
}

}  // namespace kmlp::test
