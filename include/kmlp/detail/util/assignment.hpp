#pragma once
#include <type_traits>

namespace kmlp::detail {
template <class... Parts>
inline constexpr bool are_assignable = (std::is_move_assignable_v<Parts> && ...);
}  // namespace kmlp::detail

/// Gives a model a copy assignment that first copies and then moves, so that a failed allocation
/// changes nothing. Assigning member by member would leave half a model, and Eigen 3.4 frees a
/// matrix twice if it cannot allocate the new size. The further arguments are the user's types
/// within the model. A kernel that holds a lambda cannot be assigned, and then neither can the
/// model.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define KMLP_ASSIGN_THROUGH_COPY(Model, ...)           \
  Model(const Model&) = default;                       \
  Model(Model&&) = default;                            \
  Model& operator=(const Model& other)                 \
    requires kmlp::detail::are_assignable<__VA_ARGS__> \
  {                                                    \
    *this = Model(other);                              \
    return *this;                                      \
  }                                                    \
  Model& operator=(Model&&) = default;                 \
  ~Model() = default
// NOLINTEND(bugprone-macro-parentheses)
