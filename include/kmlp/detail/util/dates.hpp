#pragma once
#include <array>
#include <optional>
#include <string_view>

/// Dates and times in the extended format of ISO 8601, as numbers of days.
namespace kmlp::detail {

class IsoDateReader {
 public:
  explicit IsoDateReader(std::string_view text) : rest_(text) {}

  /// 2021-07 or 2021-07-21, with or without a time, as days since 1970-01-01 in UTC.
  [[nodiscard]] std::optional<double> date() {
    const int year = digits(4);
    const int month = take('-') ? digits(2) : -1;
    if (year < 0 || month < 1 || month > 12) return std::nullopt;
    if (rest_.empty()) return days_before(year, month);
    const int day = take('-') ? digits(2) : -1;
    if (day < 1 || day > days_before(year, month + 1) - days_before(year, month))
      return std::nullopt;
    const double days = days_before(year, month) + day - 1;
    if (rest_.empty()) return days;
    const auto fraction = take('T') || take(' ') ? time() : std::nullopt;
    return fraction ? std::optional(days + *fraction) : std::nullopt;
  }

  /// 14:30, 14:30:15 or 14:30:15.25, with or without a zone, as a fraction of a day.
  [[nodiscard]] std::optional<double> time() {
    constexpr double seconds_per_day = 86400;
    const int hour = digits(2);
    const int minute = take(':') ? digits(2) : -1;
    const int second = take(':') ? digits(2) : 0;
    if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 60) return std::nullopt;
    double seconds = 3600 * hour + 60 * minute + second;
    if (take('.') || take(',')) seconds += decimals();
    const auto ahead = zone();
    if (!ahead || !rest_.empty() || hour > 24 || (hour == 24 && seconds > seconds_per_day))
      return std::nullopt;
    return (seconds - *ahead) / seconds_per_day;
  }

 private:
  /// The days from 1970-01-01 to the start of a month, from 1 to 13, in the Gregorian calendar.
  [[nodiscard]] static int days_before(int year, int month) {
    constexpr std::array earlier_months{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    constexpr int year_0_to_1970 = 719'528;
    const int years = month > 2 ? year + 1 : year;  // whose February is over, from the year 0
    const int leap_days = (years + 3) / 4 - (years + 99) / 100 + (years + 399) / 400;
    return 365 * year + leap_days + earlier_months[month - 1] - year_0_to_1970;
  }

  /// By how many seconds the zone is ahead of UTC: nothing, Z, +02, +0200 or +02:00.
  std::optional<int> zone() {
    if (take('Z')) return 0;
    const int sign = take('+') ? 1 : take('-') ? -1 : 0;
    if (sign == 0) return 0;
    const int hours = digits(2);
    const int minutes = take(':') || !rest_.empty() ? digits(2) : 0;
    constexpr int most_hours = 14;
    if (hours < 0 || hours > most_hours || minutes < 0 || minutes > 59) return std::nullopt;
    return sign * (3600 * hours + 60 * minutes);
  }

  double decimals() {
    double fraction = 0;
    double place = 1;
    for (int digit = digits(1); digit >= 0; digit = digits(1)) {
      place /= 10;
      fraction += place * digit;
    }
    return fraction;
  }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// The number in the next `count` characters, or -1 if they are not all digits.
  int digits(std::size_t count) {
    int number = 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (i >= rest_.size() || rest_[i] < '0' || rest_[i] > '9') return -1;
      number = 10 * number + (rest_[i] - '0');
    }
    rest_.remove_prefix(count);
    return number;
  }

  std::string_view rest_;
};

/// Whether `text` starts as a time of day does, rather than as a date.
[[nodiscard]] inline bool starts_as_time(std::string_view text) {
  return text.size() > 2 && text[2] == ':';
}

/// The days that the whole of `text` spells as a date or a time of day, or nothing.
[[nodiscard]] inline std::optional<double> parse_iso_days(std::string_view text) {
  if (!starts_as_time(text)) return IsoDateReader(text).date();
  // Alone, "08:00-12:00" is more often a span of time than a time in the zone -12:00.
  return text.find('-') == std::string_view::npos ? IsoDateReader(text).time() : std::nullopt;
}

}  // namespace kmlp::detail
