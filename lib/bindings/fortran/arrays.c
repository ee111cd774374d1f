/* Checks Fortran's array descriptors against a plan, for arrays of any type and rank at once. */
#include <ISO_Fortran_binding.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <bigfft/pipeline.h>

enum { TEXT_SIZE = 256 };

static bigfft_type type_of(const CFI_cdesc_t* array) {
  switch (array->type) {
    case CFI_type_float:
      return BIGFFT_FLOAT32;
    case CFI_type_double:
      return BIGFFT_FLOAT64;
    case CFI_type_float_Complex:
      return BIGFFT_COMPLEX64;
    case CFI_type_double_Complex:
      return BIGFFT_COMPLEX128;
    default:
      return 0;
  }
}

/* In C's order. Returns the address of the first element, or NULL if the strides are not whole elements. */
void* bigfft_fortran_describe(const CFI_cdesc_t* array, bigfft_array* layout) {
  *layout = (bigfft_array){.type = type_of(array)};
  if (layout->type == 0 || array->base_addr == NULL || array->rank > BIGFFT_MAX_RANK) return NULL;
  layout->rank = (unsigned char)array->rank;
  bool whole = true;
  for (int axis = 0; axis < layout->rank; ++axis) {
    const CFI_dim_t* dim = &array->dim[layout->rank - 1 - axis];
    layout->box.end[axis] = dim->extent;
    layout->strides[axis] = dim->sm / (CFI_index_t)array->elem_len;
    whole = whole && dim->sm % (CFI_index_t)array->elem_len == 0;
  }
  return whole ? array->base_addr : NULL;
}

static int64_t extent(const bigfft_array* array, int axis) {
  return array->box.end[axis] - array->box.begin[axis];
}

static bigfft_tile described(const CFI_cdesc_t* array) {
  bigfft_tile given;
  given.data = bigfft_fortran_describe(array, &given.array);
  return given;
}

static bool fits(const bigfft_tile* given, const bigfft_array* wanted) {
  const bigfft_array* array = &given->array;
  bool same = given->data != NULL && array->type == wanted->type && array->rank == wanted->rank;
  for (int axis = 0; axis < wanted->rank; ++axis) {
    const int64_t length = extent(wanted, axis);
    if (length == 0) return true; /* A rank that holds nothing may pass anything. */
    same = same && extent(array, axis) == length &&
           (length == 1 || array->strides[axis] == wanted->strides[axis]);
  }
  return same;
}

/* Such as "complex64 (33,64) with strides (1,33)", in Fortran's order. */
static const char* text_of(const bigfft_array* array, char* text) {
  static const char* const names[] = {"neither real nor complex of 32 or 64 bits", "float32", "float64",
                                      "complex64", "complex128"};
  int used = snprintf(text, TEXT_SIZE, "%s", names[array->type]);
  for (int list = 0; list < 2; ++list) {
    for (int axis = array->rank - 1; axis >= 0 && used < TEXT_SIZE; --axis) {
      const char* before = axis < array->rank - 1 ? "," : list == 0 ? " (" : " with strides (";
      const int64_t value = list == 0 ? extent(array, axis) : array->strides[axis];
      used += snprintf(text + used, TEXT_SIZE - used, "%s%" PRId64 "%s", before, value, axis == 0 ? ")" : "");
    }
  }
  return text;
}

static bigfft_status refuse(const char* name, const bigfft_tile* given, const bigfft_array* wanted) {
  char given_text[TEXT_SIZE];
  char wanted_text[TEXT_SIZE];
  char message[3 * TEXT_SIZE];
  const bool absent = given->data == NULL && given->array.type != 0 && given->array.rank == 0;
  snprintf(message, sizeof message, "the %s is %s, but the plan takes %s", name,
           absent ? "not allocated" : text_of(&given->array, given_text), text_of(wanted, wanted_text));
  return bigfft_set_error(BIGFFT_INVALID_ARGUMENT, message, 0);
}

/* An array that does not fit goes on as a null pointer, so that the refusal reaches every MPI rank. This puts
 * it in Fortran's terms for the ranks whose own arrays fit. */
static bigfft_status reworded(bigfft_status status) {
  const char* cause = bigfft_error_message();
  const char* name = status == BIGFFT_INVALID_ARGUMENT ? strstr(cause, "put ") : NULL;
  const char* found = name == NULL ? NULL : strstr(name, " is a null pointer");
  if (found == NULL) return status;
  char message[TEXT_SIZE];
  snprintf(message, sizeof message, "%.*s does not have the plan's type, shape and strides",
           (int)(found - cause), cause);
  return bigfft_set_error(status, message, 0);
}

/* A solver's loop would print the same warning at every step. */
static void print_warning(const char* message, void* user) {
  static _Thread_local char last[TEXT_SIZE];
  (void)user;
  if (strstr(message, "warning:") != message || strncmp(message, last, sizeof last - 1) == 0) return;
  snprintf(last, sizeof last, "%s", message);
  fprintf(stderr, "bigfft: %s\n", message);
}
static const bigfft_monitor warnings = {.on_message = print_warning};

/* `arrays` has the inputs, then the outputs. Enqueues if there is a stream, and otherwise executes. */
bigfft_status bigfft_fortran_run(const bigfft_plan* plan, int input_count, int output_count,
                                 const bigfft_tile* arrays, void* const* stream, bigfft_report* report,
                                 bigfft_result** results) {
  const int count = input_count + output_count;
  void* addresses[count + 1];
  int misfit = -1;
  bigfft_array missed;
  for (int i = count - 1; i >= 0; --i) {
    bigfft_array wanted;
    const bigfft_status found = i < input_count ? bigfft_plan_input(plan, i, &wanted)
                                                : bigfft_plan_output(plan, i - input_count, &wanted);
    addresses[i] = arrays[i].data;
    if (found != BIGFFT_OK || fits(&arrays[i], &wanted)) continue; /* The library checks the counts. */
    addresses[i] = NULL;
    misfit = i;
    missed = wanted;
  }
  const void* const* inputs = (const void* const*)addresses;
  void* const* outputs = addresses + input_count;
  const bigfft_status status =
      stream != NULL ? bigfft_enqueue_arrays(plan, input_count, inputs, output_count, outputs, *stream)
                     : bigfft_execute_arrays(plan, input_count, inputs, output_count, outputs, &warnings,
                                             report, results);
  if (misfit < 0) return reworded(status);
  const bool is_input = misfit < input_count;
  const char* side = is_input ? "input" : "output";
  char name[32];
  snprintf(name, sizeof name, "%s %d", side, 1 + misfit - (is_input ? 0 : input_count));
  return refuse((is_input ? input_count : output_count) == 1 ? side : name, &arrays[misfit], &missed);
}

static bool is_real(const bigfft_array* array) { return array->type < BIGFFT_COMPLEX64; }

static bool lies_in(const bigfft_array* field, const bigfft_array* rows) {
  bool inside = true;
  for (int axis = 0; axis < field->rank; ++axis) {
    const int64_t length = extent(field, axis);
    if (length == 0) return true;
    inside = inside && length <= extent(rows, axis) &&
             (length == 1 || field->strides[axis] == rows->strides[axis]);
  }
  return inside;
}

bigfft_status bigfft_fortran_run_in_place(const bigfft_plan* plan, const CFI_cdesc_t* array,
                                          void* const* stream, bigfft_report* report) {
  bigfft_array from;
  bigfft_array to;
  const bigfft_tile given = described(array);
  if (bigfft_plan_arrays(plan, &from, &to) != BIGFFT_OK || is_real(&from) == is_real(&to) || to.rank == 0)
    return bigfft_fortran_run(plan, 1, 1, (bigfft_tile[]){given, given}, stream, report, NULL);
  /* The array is the spectrum, or the same memory read as real values. */
  const bigfft_array* spectrum = is_real(&from) ? &to : &from;
  bigfft_array padded = *spectrum;
  padded.type = is_real(&from) ? from.type : to.type;
  const int row = padded.rank - 1;
  padded.box.end[row] += extent(&padded, row);
  for (int axis = 0; axis < row; ++axis) padded.strides[axis] *= 2;
  const bool inside = lies_in(is_real(&from) ? &from : &to, &padded);
  const bool array_fits = fits(&given, &padded) || fits(&given, spectrum);
  void* address = array_fits && inside ? array->base_addr : NULL;
  const bigfft_status status = stream != NULL ? bigfft_enqueue(plan, address, address, *stream)
                                              : bigfft_execute(plan, address, address, &warnings, report);
  if (!inside)
    return bigfft_set_error(
        BIGFFT_INVALID_ARGUMENT,
        "the field is not in the spectrum's rows: plan with in_place=.true., and the same slabs for both", 0);
  return array_fits ? reworded(status) : refuse("array", &given, &padded);
}
