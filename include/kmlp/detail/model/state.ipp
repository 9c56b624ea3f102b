#pragma once
#include <kmlp/detail/model/state.hpp>

namespace kmlp::detail {

KMLP_INLINE void throw_unsavable_model(const std::string& path) {
  throw InvalidParameter(path, " cannot be saved or loaded; a model needs a static name, and ",
                         "a static fields(self, visit) that lists all that it has fitted");
}

KMLP_INLINE void throw_unsavable(const std::string& path) {
  throw InvalidParameter(path,
                         " cannot be saved or loaded; a kernel needs a static name and "
                         "parameters(), and samples must be numbers or strings");
}

KMLP_INLINE StateWriter StateWriter::at(std::string_view name) const {
  return {*state_, join_path(path_, name)};
}

template <class Stored>
void StateWriter::put_stored(const Stored* items, Index rows, Index cols) const {
  StateArray& array = (*state_)[path_];
  array.items.emplace<std::vector<Stored>>(items, items + rows * cols);
  array.rows = rows;
  array.cols = cols;
}

KMLP_INLINE void StateWriter::put_text(std::string_view text) const {
  const std::string stored(text);
  put_stored(&stored, 1, 1);
}

KMLP_INLINE void StateWriter::paste(std::string_view name, const State& part) const {
  for (const auto& [path, array] : part) (*state_)[join_path(join_path(path_, name), path)] = array;
}

KMLP_INLINE State StateReader::copy(std::string_view name) const {
  const std::string prefix = join_path(path_, name) + ".";
  State part;
  for (const auto& [path, array] : *state_) {
    if (!path.starts_with(prefix)) continue;
    part[path.substr(prefix.size())] = array;
    seen_->insert(path);
  }
  return part;
}

KMLP_INLINE StateReader StateReader::at(std::string_view name) const {
  return {*state_, *seen_, join_path(path_, name)};
}

KMLP_INLINE bool StateReader::has(std::string_view name) const {
  const std::string path = join_path(path_, name);
  const auto inner = state_->lower_bound(path + ".");
  return state_->contains(path) || (inner != state_->end() && inner->first.starts_with(path + "."));
}

KMLP_INLINE void StateReader::require(bool holds, std::string_view what) const {
  if (!holds) throw FileError("the model is damaged: ", path_, " ", what);
}

KMLP_INLINE void StateReader::expect(std::string_view name, std::string_view wanted) const {
  const auto found = get<std::string>(name);
  if (found == wanted) return;
  throw FileError("the file's ", join_path(path_, name), " is ", in_quotes(found),
                  ", but the type asked for has ", in_quotes(wanted),
                  "; load it by its own type, or as AnyModel if it is built in");
}

KMLP_INLINE const StateArray& StateReader::array() const {
  const auto found = state_->find(path_);
  require(found != state_->end(), "is missing");
  seen_->insert(path_);
  return found->second;
}

KMLP_INLINE bool StateReader::lacks_option(std::string_view name) const {
  return path_.ends_with(".options") && !has(name);
}

template <class Stored>
const std::vector<Stored>& StateReader::stored_items() const {
  const auto* stored = std::get_if<std::vector<Stored>>(&array().items);
  require(stored != nullptr, "has the wrong type");
  return *stored;
}

KMLP_INLINE void require_all_read(const State& state, const std::set<std::string>& seen) {
  for (const auto& [path, array] : state) {
    if (seen.contains(path)) continue;
    throw FileError("the file holds ", in_quotes(path),
                    ", which the type asked for lacks; a newer kmlp or another kernel wrote it");
  }
}

}  // namespace kmlp::detail
