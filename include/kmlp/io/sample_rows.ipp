#pragma once
#include <kmlp/detail/stream/sampling.hpp>
#include <kmlp/io/sample_rows.hpp>

namespace kmlp {

KMLP_INLINE Dataset sample_rows(const BatchSource& source, Index count, std::uint64_t seed) {
  require_at_least("count", static_cast<double>(count), 1);
  const FitControl control;
  detail::Stream stream(source, Task::transformation, control);
  Dataset sample = detail::sample_of(stream, {seed}, count).data;
  sample.schema = source.schema();
  return sample;
}

}  // namespace kmlp
