// As public_names.cpp, for the calls on one sample, online Gaussian processes, distillation and C.
#include <kmlp/kmlp.hpp>

// NOLINTBEGIN(misc-use-internal-linkage): nothing calls these, and they must not be dropped
namespace api::deployment {

using namespace kmlp;
using Matrix = RowMatrix<double>;
using Vector = ColumnVector<double>;

/// Compiles only if each value converts to `T`.
template <class T>
void are(const std::convertible_to<T> auto&... /*values*/) {}

void one_sample(const AnyModel& model, const KernelPCA<RBF>& pca, const Vector& x,
                std::span<double> out) {
  model.predict_one(x, out);
  model.decision_function_one(x, out);
  model.predict_proba_one(x, out);
  model.predict_interval_one(x, out);
  model.input_gradient(x, out);
  pca.transform_one(x, out);
  are<double>(model.predict_std_one(x), model.predict_std_one(x, Noise::included));
  are<Index>(pca.component_count());
}

void one_projection(const KernelFisher<RBF>& fisher, const KernelCCA<RBF>& cca, const Vector& x,
                    std::span<double> out) {
  fisher.transform_one(x, out);
  fisher.transform_gradient(x, out);
  cca.transform_one(x, out);
  are<Vector>(fisher.transform_one(x), cca.transform_one(x));
  are<Index>(fisher.component_count(), cca.component_count());
}

void one_interval(const Tuned<Conformal<SVR<RBF>>>& model, const Vector& x, std::span<double> out) {
  model.predict_interval_one(x, out);
}

void online(const Vector& x, std::span<double> out) {
  GaussianProcess<> gp({.threads = 0, .window = 1, .relearn_every = 1});
  gp.add_point(x, 0, 1);
  gp.std_gradient(x, out, Noise::included);
  are<FitReport>(gp.relearn(), gp.relearn(FitControl{}));
  are<Matrix>(gp.std_gradient(x));
  are<Index>(gp.row_count(), standardized(gp).row_count());
}

void destinations(const std::filesystem::path& path) {
  check_writable(path);
  are<Destination>(destination_of(path),
                   Destination{.file = path, .is_stream = false, .descriptor = -1});
}

void deploy(const AnyModel& teacher, const Dataset& data, std::ostream& stream) {
  const DistillationBudget budget{
      .hidden_units = 1, .generated_rows = 0, .epochs = 1, .seed = 0, .threads = 0};
  const Distillation result = distill(teacher, data, budget, FitControl{});
  const DistillationLoss loss = distillation_loss(teacher, result.student, data);
  are<std::string>(result.loss.metric);
  are<double>(loss.agreement, *loss.teacher_score, *loss.student_score, loss.teacher_seconds,
              loss.student_seconds);
  export_c(result.student, "model.h");
  export_c(result.student, stream, "model");
}

}  // namespace api::deployment
// NOLINTEND(misc-use-internal-linkage)
