// What any model needs to be held or exchanged with LIBSVM, without the models themselves.
#include <kmlp/io/detail/libsvm/format.ipp>
#include <kmlp/io/detail/model_holder.ipp>
