// Each case must fail to compile. check.cmake says with which words.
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
