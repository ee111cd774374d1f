#pragma once

#include <bigfft/bigfft.h>

namespace bigfft::c {

/// Records the exception being handled as this thread's failure.
bigfft_status record_failure() noexcept;

/// Every C function runs its body through this.
template <class Body>
bigfft_status barrier(const Body& body) noexcept {
  try {
    body();
    return BIGFFT_OK;
  } catch (...) {
    return record_failure();
  }
}

}  // namespace bigfft::c
