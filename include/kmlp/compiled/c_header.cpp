#include <kmlp/io/detail/c/header.ipp>

namespace kmlp::detail {

template std::string c_header_text(const State&, const std::string&);

}  // namespace kmlp::detail
