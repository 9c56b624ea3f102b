#include <kmlp/selection/distill.ipp>

namespace kmlp::detail {

template AnyModel train_student(const Explained&, const Inheritance&, const Dataset&, const Schema&,
                                const DistillationBudget&, const FitControl&);
template DistillationLoss loss_of_student(const Explained&, const AnyModel&, const Dataset&);

}  // namespace kmlp::detail
