#pragma once
#include <concepts>
#include <kmlp/detail/util/access.hpp>
#include <kmlp/detail/util/text.hpp>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace kmlp {
struct DataScale;
}  // namespace kmlp

/// The numeric settings of a model or kernel as a run-time list of names and pointers. Only making
/// the list depends on the owner's type, so reading, setting and searching instantiate nothing.
namespace kmlp::detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

/// An enum whose values count from 0, and have names.
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires { enumerator_names(T{}); };

template <class T>
inline constexpr bool is_number_setting = std::is_arithmetic_v<T> || NamedEnum<T>;
template <class T>
inline constexpr bool is_number_setting<std::optional<T>> = is_number_setting<T>;

/// A `std::vector`, `std::array` or Eigen vector of numbers.
template <class T>
concept NumberList = !std::same_as<T, std::string> && requires(T& list) {
  requires std::is_arithmetic_v<typename T::value_type>;
  list.data();
};

struct IgnoreField {
  void operator()(std::string_view /*name*/, const auto& /*value*/) const {}
};

template <class T>
concept HasParameters = requires(T& owner) { Access::parameters(owner, IgnoreField{}); };

/// "prefix.name", where either may be empty.
[[nodiscard]] std::string join_path(std::string_view prefix, std::string_view name);

/// Whether a kernel's `adapt` sets a parameter.
enum class Adapted { no, perhaps, yes };

/// One number within a model or kernel.
struct ParameterRef {
  std::string path{};
  std::optional<double> value{};  ///< When it was listed; unset if it is left to the data.
  void* address = nullptr;
  void (*store)(void* address, double value) = nullptr;
  bool is_real = false;  ///< Whether it is a plain `double`, as those with a derivative are.
  bool is_integer = false;
  double least = 0;  ///< The range of an integer's type.
  double most = 0;
  std::vector<std::string> choices{};  ///< The names of an enum's values.
  Adapted adapted = Adapted::no;
  /// Within a `KernelSetting`: its list of pinned parameters, and the name to enter there.
  std::vector<std::string>* pinned = nullptr;
  std::string name_in_kernel{};

  /// Only if `is_real`.
  [[nodiscard]] double& real() const { return *static_cast<double*>(address); }

  /// Throws `InvalidParameter` if an integer cannot hold `number`.
  void set(double number) const;

  void add_choice(const char* name);
};

/// It may be used to set values only if what was listed is not const.
class ParameterList {
 public:
  ParameterList();
  /// Lists the numbers within `owner`, with `prefix` before their paths.
  template <class T>
  explicit ParameterList(const T& owner, const std::string& prefix = {}) : ParameterList() {
    add(prefix, owner);
  }
  ParameterList(const ParameterList&) = delete;
  ParameterList& operator=(const ParameterList&) = delete;
  ~ParameterList();

  /// The visitor for a `parameters(self, visit)`.
  struct Visitor {
    ParameterList& list;
    std::string_view prefix;
    template <class T>
    void operator()(std::string_view name, const T& part) const {
      list.add(join_path(prefix, name), part);
    }
  };

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  /// Null if there is none.
  [[nodiscard]] const ParameterRef* find(const std::string& path) const;

  /// Those that are set.
  [[nodiscard]] std::map<std::string, double> values() const;

  /// Whether there is a list with no numbers yet, such as lengths that only the data can supply.
  [[nodiscard]] bool has_empty_list() const { return has_empty_list_; }

  template <class T>
  void add(const std::string& path, const T& given) {
    T& value = const_cast<T&>(given);
    if constexpr (is_number_setting<T>) {
      add_number(path, value);
    } else if constexpr (requires { value.list_parameters(*this, path); }) {
      value.list_parameters(*this, path);
    } else if constexpr (HasParameters<T>) {
      add_object(path, value);
    } else if constexpr (NumberList<T>) {
      has_empty_list_ = has_empty_list_ || value.size() == 0;  // NOLINT(*-size-empty)
      for (std::ptrdiff_t i = 0; i < std::ssize(value); ++i)
        add(concat(path, ".", i), value.data()[i]);
    }
  }

  /// Adds the kernel of a `KernelSetting`. If it `adapts`, the parameters that are left to the data
  /// are listed as unset. Setting any parameter enters it in `pinned`.
  template <class Kernel>
  void add_setting(const std::string& path, const Kernel& kernel, bool adapts,
                   std::vector<std::string>& pinned) {
    const std::size_t first = entries_.size();
    add(path, kernel);
    mark_setting(first, path, adapts, pinned);
  }

 private:
  template <class Setting>
  void add_number(const std::string& path, Setting& setting) {
    using Number = typename decltype(std::optional(setting))::value_type;
    ParameterRef& entry = append(path);
    const std::optional<Number> number = setting;
    if (number) entry.value = static_cast<double>(*number);
    entry.address = &setting;
    entry.store = [](void* address, double value) {
      using Stored = std::conditional_t<NamedEnum<Number>, int, Number>;
      *static_cast<Setting*>(address) = static_cast<Number>(static_cast<Stored>(value));
    };
    entry.is_real = std::same_as<Setting, double>;
    if constexpr (std::is_integral_v<Number>) {
      entry.is_integer = true;
      entry.least = static_cast<double>(std::numeric_limits<Number>::lowest());
      entry.most = static_cast<double>(std::numeric_limits<Number>::max());
    } else if constexpr (NamedEnum<Number>) {
      for (const char* name : enumerator_names(Number{})) entry.add_choice(name);
    }
  }

  template <class T>
  void add_object(const std::string& path, T& owner) {
    const std::size_t first = entries_.size();
    Access::parameters(owner, Visitor{*this, path});
    if constexpr (!requires(const DataScale& scale) { owner.adapt(scale); }) {
      mark_from(first, Adapted::no);
    } else if constexpr (requires { T::adapted_parameters; }) {
      for (const std::string_view name : T::adapted_parameters) mark_adapted(join_path(path, name));
    } else {
      presume_adapted(first);
    }
  }

  ParameterRef& append(const std::string& path);
  void mark_from(std::size_t first, Adapted adapted);
  void mark_adapted(const std::string& path);
  void presume_adapted(std::size_t first);
  void mark_setting(std::size_t first, const std::string& path, bool adapts,
                    std::vector<std::string>& pinned);

  std::vector<ParameterRef> entries_;
  bool has_empty_list_ = false;
};

/// The numbers within `owner` that are set, by path.
[[nodiscard]] std::map<std::string, double> values_within(const auto& owner,
                                                          const std::string& prefix = {}) {
  return ParameterList(owner, prefix).values();
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/util/parameter_list.ipp>
#endif
