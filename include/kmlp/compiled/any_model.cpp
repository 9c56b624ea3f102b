// The loader of every built-in model, and the conversions to and from LIBSVM's models.
#include <kmlp/io/any_model.ipp>
#include <kmlp/io/detail/libsvm/export.ipp>
#include <kmlp/io/detail/libsvm/import.ipp>

namespace kmlp::detail {

template std::unique_ptr<HeldModel> load_any(const StateReader&);
template AnyModel import_any(const LibsvmModel&, const LibsvmRange*, const LoadOptions&);
template LibsvmText libsvm_text(const State&, bool);

}  // namespace kmlp::detail
