#pragma once
#include <kmlp/ensemble/ensemble.hpp>
#include <kmlp/io/detail/model_holder.hpp>
#include <vector>

namespace kmlp::detail {

/// A saved `Ensemble`, whose members' types are known only at run time. `Erased` is `AnyModel`:
/// this is a template so that it is compiled only where it is used.
template <class Erased>
class HeldEnsemble final : public HeldModel {
 public:
  explicit HeldEnsemble(const StateReader& in)
      : options_(in.get<EnsembleOptions>("options")), blend_(in.get<Blend>("blend")) {
    summary = {.name = "Ensemble",
               .task = in.get<Task>("task"),
               .scalar = "double",
               .features = in.get<Index>("features")};
    blend_.check(in, std::ssize(blend_.weights), summary.task);
    for (const double weight : blend_.weights) {
      const Erased& member =
          members_.emplace_back(in.get<Erased>(concat("members.", members_.size())));
      in.require(member.task() == summary.task, "has the wrong task");
      summary.members.push_back({member.summary().name, weight});
    }
    in("report", report);
    in("schema", schema);
    classes = blend_.classes;
    has_probabilities = !classes.empty();
  }

  [[nodiscard]] RowMatrix<double> predict(const FeatureView<double>& samples) const override {
    if (classes.empty()) return outputs(samples);
    return copy_of(winning_classes(classes, outputs(samples)));
  }

  void predict_one(const VectorView<double>& x, std::span<double> out) const override {
    if (classes.empty()) return blend_.mean_of_one(out, write_outputs_at(x));
    check_room(std::ssize(out), 1);
    out[0] = blend_.label_of_one(write_outputs_at(x));
  }

  void predict_proba_one(const VectorView<double>& x, std::span<double> out) const override {
    if (classes.empty()) throw_lacks("probabilities");
    blend_.mean_of_one(out, write_outputs_at(x));
  }

  void write_gradient(const VectorView<double>& x, std::span<double> out) const override {
    if (!classes.empty()) throw_lacks("input gradient");
    blend_.mean_of_one(out,
                       [&](Index i, std::span<double> own) { members_[i].input_gradient(x, own); });
  }

  [[nodiscard]] RowMatrix<double> predict_proba(const FeatureView<double>& samples) const override {
    if (classes.empty()) throw_lacks("probabilities");
    return outputs(samples);
  }

  [[nodiscard]] RowMatrix<double> input_gradient(const VectorView<double>& x) const override {
    if (!classes.empty()) throw_lacks("input gradient");
    return blend_.mean([&](Index i) { return members_[i].input_gradient(x); });
  }

  void save(const StateWriter& out) const override {
    out("", summary.name);
    out("report", report);
    out("schema", schema);
    out("task", summary.task);
    out("options", options_);
    out("features", summary.features);
    out("blend", blend_);
    for (std::size_t i = 0; i < members_.size(); ++i) out(concat("members.", i), members_[i]);
  }

 private:
  [[nodiscard]] RowMatrix<double> outputs(const FeatureView<double>& samples) const {
    return blend_.mean([&](Index i) { return blend_.outputs_of(members_[i], samples); });
  }

  [[nodiscard]] auto write_outputs_at(const VectorView<double>& x) const {
    return
        [this, &x](Index i, std::span<double> own) { blend_.outputs_of_one(members_[i], x, own); };
  }

  EnsembleOptions options_;
  Blend blend_;
  std::vector<Erased> members_;
};

}  // namespace kmlp::detail
