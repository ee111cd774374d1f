/* Reads a number, or a list of them, of any usual kind, so that one procedure takes them all. */
#include <ISO_Fortran_binding.h>

#include <bigfft/bigfft.h>

/* Returns how many, or 0 for anything else. */
int bigfft_fortran_numbers(const CFI_cdesc_t* given, double values[BIGFFT_MAX_RANK]) {
  const CFI_index_t count = given->rank == 0 ? 1 : given->dim[0].extent;
  if (given->rank > 1 || count < 0 || count > BIGFFT_MAX_RANK || given->base_addr == NULL) return 0;
  for (int i = 0; i < count; ++i) {
    const void* value = (const char*)given->base_addr + (i == 0 ? 0 : i * given->dim[0].sm);
    switch (given->type) {
      case CFI_type_int32_t:
        values[i] = *(const int32_t*)value;
        break;
      case CFI_type_int64_t:
        values[i] = (double)*(const int64_t*)value;
        break;
      case CFI_type_float:
        values[i] = *(const float*)value;
        break;
      case CFI_type_double:
        values[i] = *(const double*)value;
        break;
      default:
        return 0;
    }
  }
  return (int)count;
}
