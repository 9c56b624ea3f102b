#pragma once
#include <kmlp/io/detail/held_pipeline.hpp>
#include <kmlp/io/detail/libsvm/import.hpp>
#include <kmlp/kernels/kernel_formula.hpp>

namespace kmlp::detail {

template <class Kernel>
[[nodiscard]] AnyModel import_any_machine(const LibsvmModel& file, const LoadOptions& load) {
  if (file.type == "c_svc") return import_machine<SVC<Kernel>>(file, load);
  if (file.type == "nu_svc") return import_machine<NuSVC<Kernel>>(file, load);
  if (file.type == "epsilon_svr") return import_machine<SVR<Kernel>>(file, load);
  if (file.type == "nu_svr") return import_machine<NuSVR<Kernel>>(file, load);
  return import_machine<OneClassSVM<Kernel>>(file, load);
}

template <class File>
AnyModel import_any(const File& file, const LibsvmRange* range, const LoadOptions& load) {
  auto machine = import_any_machine<KernelFormula>(file, load);
  if (range == nullptr) return machine;
  std::unique_ptr<HeldModel> held(new HeldPipeline<decltype(machine)>(
      import_scaler(*range), machine, import_target_units(*range, machine.task()), {},
      machine.schema()));
  return Access::make<AnyModel>(std::move(held));
}

}  // namespace kmlp::detail
