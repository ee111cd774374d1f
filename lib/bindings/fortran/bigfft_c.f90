! bigfft.h, pipeline.h and arrays.c as Fortran sees them. Not for users.
module bigfft_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: max_rank = 8

  type, bind(c) :: c_options
    integer(c_int) :: backend = 0
    type(c_ptr) :: gpu = c_null_ptr
    integer(c_int) :: threads = 0
    integer(c_int64_t) :: device_memory = 0, host_memory = 0
  end type

  type, bind(c) :: c_field
    integer(c_int) :: rank = 0
    type(c_ptr) :: shape = c_null_ptr
    integer(c_int) :: type = 0, axis_count = 0
    type(c_ptr) :: axes = c_null_ptr, spacing = c_null_ptr
    type(c_ptr) :: strides = c_null_ptr
    logical(c_bool) :: on_device = .false.
    type(c_ptr) :: kinds = c_null_ptr, modes = c_null_ptr
  end type

  type, bind(c) :: c_transform
    logical(c_bool) :: inverse = .false.
    integer(c_int) :: norm = 0
    type(c_ptr) :: spectrum_strides = c_null_ptr, resize_from = c_null_ptr
    logical(c_bool) :: in_place = .false., overwrite_input = .false.
  end type

  type, bind(c) :: c_box
    integer(c_int64_t) :: begin(max_rank) = 0, end(max_rank) = 0
  end type

  type, bind(c) :: c_array
    integer(c_int) :: type = 0, rank = 0
    type(c_box) :: box
    integer(c_int64_t) :: strides(max_rank) = 0
  end type

  type, bind(c) :: c_operation
    integer(c_int) :: kind = 0
    type(c_ptr) :: output_strides = c_null_ptr
    type(c_ptr) :: gaussian = c_null_ptr, lowpass = c_null_ptr, highpass = c_null_ptr
    type(c_ptr) :: kernel = c_null_ptr
    integer(c_int) :: kernel_rank = 0
    type(c_ptr) :: kernel_shape = c_null_ptr
    integer(c_int) :: kernel_type = 0, boundary = 0
    type(c_funptr) :: function = c_null_funptr
    type(c_funptr) :: user = c_null_funptr  ! The caller's procedure.
    integer(c_int) :: whole_axis_count = 0
    type(c_ptr) :: whole_axes = c_null_ptr
    logical(c_bool) :: keep_kernel = .false.
    integer(c_int) :: end_count = 0
    type(c_ptr) :: ends = c_null_ptr
    integer(c_int) :: stencil = 0
    real(c_double) :: screening = 0
    integer(c_int) :: sigma_count = 0
    type(c_ptr) :: sigmas = c_null_ptr
    integer(c_int) :: order = 0
    type(c_ptr) :: extension = c_null_ptr
    integer(c_int64_t) :: iterations = 0
    integer(c_int) :: resampled_rank = 0
    type(c_ptr) :: resampled_shape = c_null_ptr
  end type

  type, bind(c) :: c_tile
    type(c_ptr) :: data = c_null_ptr
    type(c_array) :: array
  end type

  type, bind(c) :: c_tiles
    integer(c_int) :: input_count
    type(c_ptr) :: inputs
    integer(c_int) :: output_count
    type(c_ptr) :: outputs, stream
  end type

  type, bind(c) :: c_map
    type(c_funptr) :: function, user
    integer(c_int) :: input_count
    type(c_ptr) :: inputs
    integer(c_int) :: output_count, whole_axis_count = 0
    type(c_ptr) :: whole_axes = c_null_ptr, name = c_null_ptr
  end type

  type, bind(c) :: bigfft_memory
    integer(c_int64_t) :: device_bytes = 0, workspace_bytes = 0, host_bytes = 0
    integer(c_int64_t) :: scratch_bytes = 0, overhead_bytes = 0
  end type

  type, bind(c) :: bigfft_report
    integer(c_int) :: backend = 0, ranks = 0, passes = 0
    integer(c_int64_t) :: tiles = 0, resumed_tiles = 0
    type(bigfft_memory) :: memory
    logical(c_bool) :: workspace_is_bound = .false.
    real(c_double) :: seconds = 0, error = -1
    character(kind=c_char) :: description(2048) = c_null_char
  end type

  type, bind(c) :: bigfft_shell
    real(c_double) :: frequency, power, total
    integer(c_int64_t) :: modes
  end type

  type, bind(c) :: c_spectrum
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: shells = c_null_ptr, pairs = c_null_ptr
  end type

  type, bind(c) :: bigfft_pair
    real(c_double) :: total_with, cross, correlation
  end type

  type, bind(c) :: c_shells
    integer(c_int64_t) :: bins = 0
    integer(c_int) :: window = 0
    type(c_ptr) :: max_frequency = c_null_ptr
    logical(c_bool) :: paired = .false.
  end type

  type, bind(c) :: c_peak
    integer(c_int) :: count = 0
    integer(c_int64_t) :: shift(max_rank) = 0
    real(c_double) :: height = 0
    integer(c_int) :: distinct = 1
  end type

  interface
    type(c_ptr) function c_error_message() bind(c, name="bigfft_error_message")
      import
    end function
    integer(c_int64_t) function bigfft_smallest_budget() bind(c)
      import
    end function
    integer(c_int) function bigfft_gpu_count() bind(c)
      import
    end function
    integer(c_int64_t) function c_next_fast_size(length) bind(c, name="bigfft_next_fast_size")
      import
      integer(c_int64_t), value :: length
    end function
    integer(c_int) function c_context_create(options, context) bind(c, name="bigfft_context_create")
      import
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_context_memory(context, memory) bind(c, name="bigfft_context_memory")
      import
      type(c_ptr), value :: context
      type(bigfft_memory), intent(inout) :: memory
    end function
    subroutine c_context_destroy(context) bind(c, name="bigfft_context_destroy")
      import
      type(c_ptr), value :: context
    end subroutine
    integer(c_int) function c_plan_transform(context, field, transform, plan) bind(c, name="bigfft_plan_transform")
      import
      type(c_ptr), value :: context
      type(c_field), intent(in) :: field
      type(c_transform), intent(in) :: transform
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_operation(context, field, operation, plan) bind(c, name="bigfft_plan_operation")
      import
      type(c_ptr), value :: context
      type(c_field), intent(in) :: field
      type(c_operation), intent(in) :: operation
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_shells(context, field, shells, plan) bind(c, name="bigfft_plan_shells")
      import
      type(c_ptr), value :: context
      type(c_field), intent(in) :: field
      type(c_shells), intent(in) :: shells
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_correlation(context, field, phase, plan) bind(c, name="bigfft_plan_correlation")
      import
      type(c_ptr), value :: context
      type(c_field), intent(in) :: field
      logical(c_bool), value :: phase
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_report(plan, report) bind(c, name="bigfft_plan_report")
      import
      type(c_ptr), value :: plan
      type(bigfft_report), intent(inout) :: report
    end function
    integer(c_int) function c_plan_arrays(plan, input, output) bind(c, name="bigfft_plan_arrays")
      import
      type(c_ptr), value :: plan
      type(c_array), intent(inout), optional :: input, output
    end function
    subroutine c_plan_destroy(plan) bind(c, name="bigfft_plan_destroy")
      import
      type(c_ptr), value :: plan
    end subroutine
    integer(c_int) function c_estimate(options, field, transform, report) bind(c, name="bigfft_estimate_transform")
      import
      type(c_options), intent(in) :: options
      type(c_field), intent(in) :: field
      type(c_transform), intent(in) :: transform
      type(bigfft_report), intent(inout) :: report
    end function
    subroutine c_spectrum_free(spectrum) bind(c, name="bigfft_spectrum_free")
      import
      type(c_spectrum), intent(inout) :: spectrum
    end subroutine
    integer(c_int) function c_pinned_allocate(bytes, memory) bind(c, name="bigfft_pinned_allocate")
      import
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    integer(c_int) function c_pinned_free(memory) bind(c, name="bigfft_pinned_free")
      import
      type(c_ptr), value :: memory
    end function
    integer(c_int) function c_set_error(status, message, smallest) bind(c, name="bigfft_set_error")
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: message(*)
      integer(c_int64_t), value :: smallest
    end function

    integer(c_int) function c_pipeline_create(field, pipeline) bind(c, name="bigfft_pipeline_create")
      import
      type(c_field), intent(in) :: field
      type(c_ptr), intent(out) :: pipeline
    end function
    subroutine c_pipeline_destroy(pipeline) bind(c, name="bigfft_pipeline_destroy")
      import
      type(c_ptr), value :: pipeline
    end subroutine
    integer(c_int) function c_pipeline_input(pipeline, spectrum, strides, array) bind(c, name="bigfft_pipeline_input")
      import
      type(c_ptr), value :: pipeline
      logical(c_bool), value :: spectrum
      integer(c_int64_t), intent(in), optional :: strides(*)
      type(c_ptr), intent(out) :: array
    end function
    integer(c_int) function c_pipeline_forward(pipeline, field, spectrum) bind(c, name="bigfft_pipeline_forward")
      import
      type(c_ptr), value :: pipeline, field
      type(c_ptr), intent(out) :: spectrum
    end function
    integer(c_int) function c_pipeline_inverse(pipeline, spectrum, field) bind(c, name="bigfft_pipeline_inverse")
      import
      type(c_ptr), value :: pipeline, spectrum
      type(c_ptr), intent(out) :: field
    end function
    integer(c_int) function c_pipeline_map(pipeline, map, outputs) bind(c, name="bigfft_pipeline_map")
      import
      type(c_ptr), value :: pipeline
      type(c_map), intent(in) :: map
      type(c_ptr), intent(inout) :: outputs(*)
    end function
    integer(c_int) function c_pipeline_output(pipeline, array, strides) bind(c, name="bigfft_pipeline_output")
      import
      type(c_ptr), value :: pipeline, array
      integer(c_int64_t), intent(in), optional :: strides(*)
    end function
    integer(c_int) function c_plan_pipeline(context, pipeline, plan) bind(c, name="bigfft_plan_pipeline")
      import
      type(c_ptr), value :: context, pipeline
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_estimate_pipeline(options, pipeline, report) bind(c, name="bigfft_estimate_pipeline")
      import
      type(c_options), intent(in) :: options
      type(c_ptr), value :: pipeline
      type(bigfft_report), intent(inout) :: report
    end function
    integer(c_int) function c_plan_input(plan, index, array) bind(c, name="bigfft_plan_input")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: index
      type(c_array), intent(inout) :: array
    end function
    integer(c_int) function c_plan_output(plan, index, array) bind(c, name="bigfft_plan_output")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: index
      type(c_array), intent(inout) :: array
    end function

    type(c_ptr) function c_describe(array, layout) bind(c, name="bigfft_fortran_describe")
      import
      type(*), intent(in), target :: array(..)
      type(c_array), intent(out) :: layout
    end function
    integer(c_int) function c_run(plan, input, output, stream, report) bind(c, name="bigfft_fortran_run")
      import
      type(c_ptr), value :: plan
      type(*), intent(in) :: input(..)
      type(*), intent(inout) :: output(..)
      type(c_ptr), intent(in), optional :: stream
      type(bigfft_report), intent(inout), optional :: report
    end function
    integer(c_int) function c_run_pipeline(plan, input_count, output_count, arrays, stream, report) &
      bind(c, name="bigfft_fortran_run_pipeline")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: input_count, output_count
      type(c_tile), intent(in) :: arrays(*)
      type(c_ptr), intent(in), optional :: stream
      type(bigfft_report), intent(inout), optional :: report
    end function
    integer(c_int) function c_run_in_place(plan, array, stream, report) bind(c, name="bigfft_fortran_run_in_place")
      import
      type(c_ptr), value :: plan
      type(*), intent(inout) :: array(..)
      type(c_ptr), intent(in), optional :: stream
      type(bigfft_report), intent(inout), optional :: report
    end function
    integer(c_int) function c_execute_spectrum(plan, input, spectrum) bind(c, name="bigfft_fortran_execute_spectrum")
      import
      type(c_ptr), value :: plan
      type(*), intent(in) :: input(..)
      type(c_spectrum), intent(inout) :: spectrum
    end function
    integer(c_int) function c_run_pair(plan, first, second, output, peak, spectrum) bind(c, name="bigfft_fortran_run_pair")
      import
      type(c_ptr), value :: plan
      type(*), intent(in) :: first(..), second(..)
      type(*), intent(inout), optional :: output(..)
      type(c_peak), intent(inout), optional :: peak
      type(c_spectrum), intent(inout), optional :: spectrum
    end function
  end interface
end module
