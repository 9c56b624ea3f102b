#pragma once
#include <cmath>
#include <cstdint>
#include <kmlp/detail/model/state.hpp>
#include <string_view>
#include <type_traits>
#include <vector>

/// How a file holds a small record of numbers for each pair of classes. A short list has a key for
/// each number. A long one is a single table, since the keys would outweigh the model.
namespace kmlp::detail {

template <class Record>
void save_pair_records(const StateWriter& out, const std::vector<Record>& records) {
  constexpr std::size_t longest_keyed_list = 1000;
  if (records.size() <= longest_keyed_list) return out("", records);
  std::vector<double> table;
  for (const Record& record : records) {
    Record::fields(record, [&](std::string_view /*name*/, auto value) {
      table.push_back(static_cast<double>(value));
    });
  }
  out("table", table);
}

template <class Record>
[[nodiscard]] std::vector<Record> load_pair_records(const StateReader& in) {
  if (!in.has("table")) return in.get<std::vector<Record>>("");
  const auto table = in.get<std::vector<double>>("table");
  std::size_t next = 0;
  const auto read = [&]<class T>(std::string_view /*name*/, T& value) {
    in.require(next < table.size(), "is cut short");
    const double number = table[next++];
    if constexpr (std::is_floating_point_v<T>) {
      value = number;
    } else {
      in.require(std::abs(number) < 0x1p53, "is out of range");
      value = static_cast<T>(static_cast<std::int64_t>(number));
    }
  };
  std::vector<Record> records;
  while (next < table.size()) Record::fields(records.emplace_back(), read);
  return records;
}

}  // namespace kmlp::detail
