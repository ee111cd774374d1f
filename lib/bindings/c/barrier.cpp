#include "barrier.hpp"

#include <bigfft/errors.hpp>

namespace bigfft::c {

bigfft_status record_failure() noexcept {
  try {
    throw;
  } catch (const BudgetTooSmall& error) {
    const bool device = error.budget() == Budget::device;
    return bigfft_set_error(device ? BIGFFT_DEVICE_BUDGET_TOO_SMALL : BIGFFT_HOST_BUDGET_TOO_SMALL,
                            error.what(), error.smallest());
  } catch (const InvalidArgument& error) {
    return bigfft_set_error(BIGFFT_INVALID_ARGUMENT, error.what(), 0);
  } catch (const OutOfMemory& error) {
    return bigfft_set_error(BIGFFT_OUT_OF_MEMORY, error.what(), 0);
  } catch (const std::bad_alloc&) {
    return bigfft_set_error(BIGFFT_OUT_OF_MEMORY, "out of host memory", 0);
  } catch (const IoError& error) {
    return bigfft_set_error(BIGFFT_IO_ERROR, error.what(), 0);
  } catch (const Cancelled& error) {
    return bigfft_set_error(BIGFFT_CANCELLED, error.what(), 0);
  } catch (const std::exception& error) {
    return bigfft_set_error(BIGFFT_FAILED, error.what(), 0);
  } catch (...) {
    return bigfft_set_error(BIGFFT_FAILED, "a callback threw an exception", 0);
  }
}

}  // namespace bigfft::c
