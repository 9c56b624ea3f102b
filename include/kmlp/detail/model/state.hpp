#pragma once
#include <cstdint>
#include <kmlp/core/model.hpp>
#include <kmlp/core/parameters.hpp>
#include <kmlp/core/views.hpp>
#include <kmlp/detail/util/checks.hpp>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

/// A model's state as named arrays, which is all that the file formats see of it.
///
/// An object takes part through `save(writer)` and `load(reader)`, through a static
/// `fields(self, visit)`, or through `parameters(self, visit)`. If it has a static `name`, that is
/// stored under its own path and checked on loading.
namespace kmlp::detail {

struct StateArray {
  std::variant<std::vector<std::int64_t>, std::vector<float>, std::vector<double>,
               std::vector<std::string>>
      items{};
  Index rows = 0;
  Index cols = 1;
};

using State = std::map<std::string, StateArray>;

template <class T>
concept StateItem =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::convertible_to<T, std::string_view>;

template <class T>
using StoredAs = std::conditional_t<
    std::is_floating_point_v<T>, T,
    std::conditional_t<std::convertible_to<T, std::string_view>, std::string, std::int64_t>>;

template <class T>
concept HasName = requires {
  requires std::convertible_to<decltype(T::name), std::string_view>;
  requires !std::is_member_pointer_v<decltype(&T::name)>;
};

template <class T>
concept HasFields = requires(T& object) { T::fields(object, IgnoreField{}); };

template <class T>
concept IsMap = requires { typename T::mapped_type; };

template <class Scalar>
inline constexpr std::string_view scalar_name = std::same_as<Scalar, float> ? "float" : "double";

[[noreturn]] void throw_unsavable(const std::string& path);

/// The `parameters` of a model are its settings, so a file of those would lack what was fitted.
[[noreturn]] void throw_unsavable_model(const std::string& path);

class StateWriter {
 public:
  StateWriter(State& state, std::string path) : state_(&state), path_(std::move(path)) {}

  [[nodiscard]] StateWriter at(std::string_view name) const;

  template <class T>
  void operator()(std::string_view name, const T& value) const {
    at(name).write(value);
  }

  /// Writes what `StateReader::copy` has returned.
  void paste(std::string_view name, const State& part) const;

 private:
  /// `Stored` is one of the four types of a `StateArray`.
  template <class Stored>
  void put_stored(const Stored* items, Index rows, Index cols) const;

  void put_text(std::string_view text) const;

  template <class T>
  void put(const T* items, Index rows, Index cols = 1) const {
    if constexpr (std::same_as<T, StoredAs<T>>) {
      put_stored(items, rows, cols);
    } else {
      const auto size = static_cast<std::size_t>(rows * cols);
      std::vector<StoredAs<T>> stored(size);
      for (std::size_t i = 0; i < size; ++i) stored[i] = static_cast<StoredAs<T>>(items[i]);
      put_stored(stored.data(), rows, cols);
    }
  }

  template <class T>
  void write(const T& value) const {
    if constexpr (HasName<T>) put_text(T::name);
    if constexpr (std::convertible_to<T, std::string_view>) {
      put_text(value);
    } else if constexpr (StateItem<T>) {
      const auto stored = static_cast<StoredAs<T>>(value);
      put_stored(&stored, 1, 1);
    } else if constexpr (is_optional<T>) {
      if (value) write(*value);
    } else if constexpr (EigenDense<T>) {
      const MatrixView<typename T::Scalar> view(value);
      put(view.data(), view.rows(), view.cols());
    } else if constexpr (is_vector<T>) {
      if constexpr (StateItem<typename T::value_type>) {
        put(value.data(), std::ssize(value));
      } else {
        write(std::ssize(value));
        for (std::size_t i = 0; i < value.size(); ++i) (*this)(concat(i), value[i]);
      }
    } else if constexpr (IsMap<T>) {
      std::vector<typename T::key_type> keys;
      std::vector<typename T::mapped_type> values;
      for (const auto& [key, item] : value) {
        keys.push_back(key);
        values.push_back(item);
      }
      (*this)("keys", keys);
      (*this)("values", values);
    } else if constexpr (requires { Access::save(value, *this); }) {
      Access::save(value, *this);
    } else if constexpr (HasFields<T>) {
      if constexpr (requires { Access::save_fit(value, *this); }) Access::save_fit(value, *this);
      T::fields(value, *this);
    } else if constexpr (Model<T>) {
      throw_unsavable_model(path_);
    } else if constexpr (HasParameters<T>) {
      Access::parameters(value, *this);
    } else {
      throw_unsavable(path_);
    }
  }

  State* state_;
  std::string path_;
};

/// Checks the type and size of all it reads. What the numbers must satisfy is for their owner to
/// check, with `require`.
class StateReader {
 public:
  /// The paths that are read are added to `seen`.
  StateReader(const State& state, std::set<std::string>& seen, std::string path)
      : state_(&state), seen_(&seen), path_(std::move(path)) {}

  [[nodiscard]] StateReader at(std::string_view name) const;

  /// An option that the file lacks keeps its default, so that appending one breaks no old file.
  template <class T>
  void operator()(std::string_view name, T& value) const {
    if (is_optional<T> || !lacks_option(name)) at(name).read(value);
  }

  template <class T>
  [[nodiscard]] T get(std::string_view name) const {
    T value{};
    (*this)(name, value);
    return value;
  }

  [[nodiscard]] bool has(std::string_view name) const;

  /// All arrays within `name`, unchecked, for a reader that only passes them on.
  [[nodiscard]] State copy(std::string_view name) const;

  void require(bool holds, std::string_view what) const;

  /// Refuses a file of another type.
  void expect(std::string_view name, std::string_view wanted) const;

 private:
  [[nodiscard]] const StateArray& array() const;

  [[nodiscard]] bool lacks_option(std::string_view name) const;

  /// `Stored` is one of the four types of a `StateArray`.
  template <class Stored>
  [[nodiscard]] const std::vector<Stored>& stored_items() const;

  template <class T>
  [[nodiscard]] const std::vector<StoredAs<T>>& items() const {
    return stored_items<StoredAs<T>>();
  }

  template <class T>
  [[nodiscard]] T narrowed(const StoredAs<T>& stored) const {
    if constexpr (std::floating_point<T>) require(!is_nan(stored), "is out of range or NaN");
    auto value = static_cast<T>(stored);
    require(static_cast<StoredAs<T>>(value) == stored, "is out of range or NaN");
    return value;
  }

  template <class T>
  void read(T& value) const {
    if constexpr (HasName<T>) expect("", T::name);
    if constexpr (StateItem<T>) {
      require(items<T>().size() == 1, "is not a single value");
      value = narrowed<T>(items<T>()[0]);
    } else if constexpr (is_optional<T>) {
      value.reset();
      if (has("")) read(value.emplace());
    } else if constexpr (EigenDense<T>) {
      const auto& stored = items<typename T::Scalar>();
      const auto fits = [](Index fixed, Index size) {
        return fixed == Eigen::Dynamic || fixed == size;
      };
      require(fits(T::RowsAtCompileTime, array().rows) && fits(T::ColsAtCompileTime, array().cols),
              "has the wrong shape");
      require(all_finite(stored.data(), std::ssize(stored)), "is not finite");
      T matrix;
      matrix.resize(array().rows, array().cols);
      auto item = stored.begin();
      for (Index i = 0; i < matrix.rows(); ++i) {
        for (Index j = 0; j < matrix.cols(); ++j) matrix.coeffRef(i, j) = *item++;
      }
      value = std::move(matrix);
    } else if constexpr (is_vector<T>) {
      read_vector(value);
    } else if constexpr (IsMap<T>) {
      const auto keys = get<std::vector<typename T::key_type>>("keys");
      const auto values = get<std::vector<typename T::mapped_type>>("values");
      require(keys.size() == values.size(), "has keys and values of different sizes");
      value.clear();
      for (std::size_t i = 0; i < keys.size(); ++i) value[keys[i]] = values[i];
    } else if constexpr (requires { Access::load(value, *this); }) {
      Access::load(value, *this);
    } else if constexpr (HasFields<T>) {
      if constexpr (requires { Access::load_fit(value, *this); }) Access::load_fit(value, *this);
      T::fields(value, *this);
    } else if constexpr (Model<T>) {
      throw_unsavable_model(path_);
    } else if constexpr (HasParameters<T>) {
      Access::parameters(value, *this);
    } else {
      throw_unsavable(path_);
    }
  }

  template <class T>
  void read_vector(std::vector<T>& values) const {
    values.clear();
    if constexpr (StateItem<T>) {
      for (const auto& item : items<T>()) values.push_back(narrowed<T>(item));
    } else {
      const auto count = get<Index>("");
      require(count >= 0 && count <= std::ssize(*state_), "has an impossible size");
      for (Index i = 0; i < count; ++i) values.push_back(get<T>(concat(i)));
    }
  }

  const State* state_;
  std::set<std::string>* seen_;
  std::string path_;
};

/// The path of the outermost object.
inline constexpr std::string_view state_root = "model";

[[nodiscard]] State state_of(const auto& model) {
  State state;
  StateWriter(state, "")(state_root, model);
  return state;
}

/// Nothing may be left over: that would be a part of the model lost.
void require_all_read(const State& state, const std::set<std::string>& seen);

template <class T>
[[nodiscard]] T from_state(const State& state) {
  std::set<std::string> seen;
  T model = StateReader(state, seen, "").get<T>(state_root);
  require_all_read(state, seen);
  return model;
}

}  // namespace kmlp::detail

#ifndef KMLP_COMPILED
#include <kmlp/detail/model/state.ipp>
#endif
