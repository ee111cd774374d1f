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
    type(c_ptr) :: scratch = c_null_ptr, gpus = c_null_ptr
  end type

  type, bind(c) :: c_field
    integer(c_int) :: rank = 0
    type(c_ptr) :: shape = c_null_ptr
    integer(c_int) :: type = 0, axis_count = 0
    type(c_ptr) :: axes = c_null_ptr, spacing = c_null_ptr, kinds = c_null_ptr, modes = c_null_ptr, strides = c_null_ptr
    logical(c_bool) :: on_device = .false.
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

  type, bind(c) :: c_kernel
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: rank = 0
    type(c_ptr) :: shape = c_null_ptr
    integer(c_int) :: type = 0
  end type

  type, bind(c) :: c_setting
    type(c_ptr) :: name = c_null_ptr, text = c_null_ptr
    integer(c_int) :: count = 0
    type(c_ptr) :: numbers = c_null_ptr
    type(c_kernel) :: kernel
  end type

  ! Each `user` is the caller's procedure.
  type, bind(c) :: c_task
    type(c_ptr) :: name = c_null_ptr, transform = c_null_ptr, pipeline = c_null_ptr
    type(c_funptr) :: function = c_null_funptr, user = c_null_funptr
    integer(c_int) :: whole_axis_count = 0
    type(c_ptr) :: whole_axes = c_null_ptr, settings = c_null_ptr, field = c_null_ptr, output_strides = c_null_ptr
    logical(c_bool) :: reversed_lists = .false.
  end type

  type, bind(c) :: c_monitor
    type(c_funptr) :: function = c_null_funptr, user = c_null_funptr, on_message = c_null_funptr
  end type

  type, bind(c) :: c_result
    type(c_ptr) :: name
    integer(c_int64_t) :: count
    type(c_ptr) :: values
    logical(c_bool) :: per_axis, is_complex
    integer(c_int64_t) :: rows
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
    integer(c_int) function c_plan_task(context, task, plan) bind(c, name="bigfft_plan_task")
      import
      type(c_ptr), value :: context
      type(c_task), intent(in), optional :: task
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_report(plan, report) bind(c, name="bigfft_plan_report")
      import
      type(c_ptr), value :: plan
      type(bigfft_report), intent(inout) :: report
    end function
    integer(c_int) function c_plan_set_number(plan, name, re, im) bind(c, name="bigfft_plan_set_number")
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: re, im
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
    integer(c_int) function c_estimate_task(options, task, report) bind(c, name="bigfft_estimate_task")
      import
      type(c_options), intent(in) :: options
      type(c_task), intent(in), optional :: task
      type(bigfft_report), intent(inout) :: report
    end function
    subroutine c_results_free(results) bind(c, name="bigfft_results_free")
      import
      type(c_ptr), value :: results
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
    integer(c_int) function c_run(plan, input_count, output_count, arrays, stream, report, results) &
      bind(c, name="bigfft_fortran_run")
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: input_count, output_count
      type(c_tile), intent(in) :: arrays(*)
      type(c_ptr), intent(in), optional :: stream
      type(bigfft_report), intent(inout), optional :: report
      type(c_ptr), intent(inout), optional :: results
    end function
    integer(c_int) function c_run_in_place(plan, array, stream, report) bind(c, name="bigfft_fortran_run_in_place")
      import
      type(c_ptr), value :: plan
      type(*), intent(inout) :: array(..)
      type(c_ptr), intent(in), optional :: stream
      type(bigfft_report), intent(inout), optional :: report
    end function
  end interface
end module
