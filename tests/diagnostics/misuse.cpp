// Each case must fail to compile. check.cmake says with which words.
#if defined(WRONG_DECIDE)
#include <kmlp/extend/expansion_model.hpp>
#include <kmlp/kernels/rbf.hpp>

struct Trainer {
  struct Options {
    int threads = 0;
    void validate() const {}
  };
  static kmlp::extend::TrainingResult<> train(const Options&, const kmlp::extend::TrainingSet&);
  static double decide(std::span<double> outputs);
};

struct Model : kmlp::extend::ExpansionModel<Model, kmlp::RBF, double, Trainer> {};
#else
#include <kmlp/neural/kernel_mlp.hpp>

struct NoValue {};

struct NoGradient {
  double value(const Eigen::VectorXd& w, const Eigen::VectorXd& x) const { return w.dot(x); }
};

void misuse(const Eigen::MatrixXd& x) {
#if defined(NO_VALUE)
  kmlp::KernelMLP<NoValue> net;
#elif defined(NO_GRADIENT)
  kmlp::KernelMLP<kmlp::Linear, NoGradient> net;
#endif
  net.fit(x, x);
}
#endif
