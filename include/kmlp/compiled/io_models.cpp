// What any model needs to be exchanged with LIBSVM, without the models themselves.
#include <kmlp/io/detail/libsvm/format.ipp>
