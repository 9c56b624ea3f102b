#pragma once
// The rules that every model keeps. A model joins through one call of `check_model_contract`.
#include <kmlp/core/model.hpp>
#include <kmlp/detail/util/threads.hpp>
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
  /// Whether the model's `fit` has no step that threads could share.
  [[nodiscard]] virtual bool fits_on_one_thread() const = 0;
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
  /// Moves the model into a new subject, by construction or by assignment.
  [[nodiscard]] virtual std::unique_ptr<Subject> move_out(bool by_assignment) = 0;
  /// Checks that the calls which only some models have throw `NotFitted`.
  virtual void check_other_calls_need_a_fit(const Matrix& x) const = 0;
};

void check_not_fitted(const char* name, detail::FunctionRef<void()> call);

/// Networks learn from one pattern after another, and Nystroem features only choose landmarks.
template <class M>
constexpr bool has_serial_fit() {
  if constexpr (requires(const M& pipeline) { pipeline.model(); }) {
    return has_serial_fit<std::remove_cvref_t<decltype(std::declval<const M&>().model())>>();
  } else {
    return requires(const M& network) { network.loss_curve(); } || M::name == "Nystroem";
  }
}

template <Model M>
class SubjectOf final : public Subject {
 public:
  explicit SubjectOf(M model) : model_(std::move(model)) {}

  [[nodiscard]] std::unique_ptr<Subject> copy() const override {
    return std::make_unique<SubjectOf>(model_);
  }
  [[nodiscard]] Task task() const override { return M::task; }
  [[nodiscard]] bool fits_on_one_thread() const override { return has_serial_fit<M>(); }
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

  [[nodiscard]] std::unique_ptr<Subject> move_out(bool by_assignment) override {
    if (!by_assignment) return std::make_unique<SubjectOf>(std::move(model_));
    auto other = std::make_unique<SubjectOf>(model_);
    other->model_ = std::move(model_);
    return other;
  }
  void check_other_calls_need_a_fit(const Matrix& x) const override {
    // NOLINTBEGIN(*-macro-parentheses)
#define KMLP_CHECK_IF_IT_HAS(call)         \
  if constexpr (requires { model_.call; }) \
  check_not_fitted(#call, [&] { static_cast<void>(model_.call); })
    KMLP_CHECK_IF_IT_HAS(feature_count());
    KMLP_CHECK_IF_IT_HAS(classes());
    KMLP_CHECK_IF_IT_HAS(decision_function(x));
    KMLP_CHECK_IF_IT_HAS(predict_proba(x));
    KMLP_CHECK_IF_IT_HAS(predict_std(x));
    KMLP_CHECK_IF_IT_HAS(transform(x));
    KMLP_CHECK_IF_IT_HAS(support_rows());
    KMLP_CHECK_IF_IT_HAS(loss_curve());
    KMLP_CHECK_IF_IT_HAS(eigenvalues());
    KMLP_CHECK_IF_IT_HAS(lambda());
    KMLP_CHECK_IF_IT_HAS(noise());
#undef KMLP_CHECK_IF_IT_HAS
    // NOLINTEND(*-macro-parentheses)
  }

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
