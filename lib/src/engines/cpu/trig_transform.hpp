#pragma once

#include <functional>

#include "geometry/view.hpp"
#include "job/job.hpp"

// Cosine and sine transforms on the CPU. FFTW's own take several times as long unless they are measured.
namespace bigfft::detail {

/// As `LineTransform::run`.
using TrigTransform = std::function<void(const View& from, const View& to, std::byte* buffer)>;

/// `type` and `tile` are those of the largest view that it will get.
TrigTransform make_trig_transform(const Transform& step, Type type, const Shape& tile);
Index trig_buffer_bytes(const Transform& step, Type type, const Shape& tile);
/// What it holds itself, once for all lanes.
Index trig_table_bytes(const Transform& step);

}  // namespace bigfft::detail
