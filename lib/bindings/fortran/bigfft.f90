! FFTs too large for the GPU, or for RAM. Shapes, axes and arrays are in Fortran's order, counted from 1.
! Without `stat`, a failure stops the program with its message.
module bigfft
  use bigfft_pipelines
  use bigfft_types
  implicit none
  private

  public :: bigfft_ok, bigfft_invalid_argument, bigfft_device_budget_too_small, bigfft_host_budget_too_small
  public :: bigfft_out_of_memory, bigfft_io_error, bigfft_cancelled, bigfft_failed, bigfft_smallest_budget
  public :: bigfft_float32, bigfft_float64, bigfft_complex64, bigfft_complex128
  public :: bigfft_norm_backward, bigfft_norm_ortho, bigfft_norm_forward
  public :: bigfft_backend_auto, bigfft_backend_cuda, bigfft_backend_cpu
  public :: bigfft_boundary_zero, bigfft_boundary_wrap, bigfft_boundary_reflect
  public :: bigfft_dft, bigfft_dct1, bigfft_dct2, bigfft_dct3, bigfft_dct4
  public :: bigfft_dst1, bigfft_dst2, bigfft_dst3, bigfft_dst4
  public :: bigfft_ends_periodic, bigfft_ends_neumann, bigfft_ends_dirichlet
  public :: bigfft_ends_dirichlet_neumann, bigfft_ends_neumann_dirichlet, bigfft_ends_free
  public :: bigfft_stencil_spectral, bigfft_stencil_fd2
  public :: bigfft_kib, bigfft_mib, bigfft_gib
  public :: bigfft_options, bigfft_field, bigfft_box, bigfft_memory, bigfft_report, bigfft_shell
  public :: bigfft_operation, bigfft_filter, bigfft_poisson, bigfft_convolution
  public :: bigfft_deconvolution, bigfft_resampling, bigfft_plan_correlation, bigfft_execute_correlation
  public :: bigfft_window_none, bigfft_window_hann, bigfft_pair, bigfft_execute_spectrum_pair
  public :: bigfft_operator, bigfft_tile, bigfft_tile_procedure
  public :: bigfft_context, bigfft_context_create, bigfft_context_memory, bigfft_context_destroy
  public :: bigfft_plan, bigfft_plan_transform, bigfft_plan_operation, bigfft_plan_spectrum
  public :: bigfft_plan_report, bigfft_plan_boxes, bigfft_plan_destroy
  public :: bigfft_execute, bigfft_execute_in_place, bigfft_execute_spectrum
  public :: bigfft_estimate, bigfft_describe, bigfft_next_fast_size, bigfft_gpu_count
  public :: bigfft_pinned_allocate, bigfft_pinned_free, bigfft_enqueue, bigfft_enqueue_in_place
  public :: bigfft_pipeline, bigfft_pipeline_array, bigfft_pipeline_create, bigfft_pipeline_destroy
  public :: bigfft_pipeline_input, bigfft_pipeline_forward, bigfft_pipeline_inverse, bigfft_pipeline_output
  public :: bigfft_pipeline_map, bigfft_map_procedure, bigfft_plan_pipeline, bigfft_estimate_pipeline
  public :: bigfft_argument, bigfft_execute_pipeline, bigfft_enqueue_pipeline, bigfft_pipeline_boxes

  interface bigfft_next_fast_size
    module procedure bigfft_next_fast_size_i4, bigfft_next_fast_size_i8
  end interface

contains

  subroutine bigfft_context_create(context, options, stat, errmsg)
    type(bigfft_context), intent(out) :: context
    type(bigfft_options), intent(in), optional, target :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_context_create(options_to_c(options), context%handle), stat, errmsg)
  end subroutine

  ! The largest need of the plans made so far, not the sum.
  subroutine bigfft_context_memory(context, memory, stat, errmsg)
    type(bigfft_context), intent(in) :: context
    type(bigfft_memory), intent(out) :: memory
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_context_memory(context%handle, memory), stat, errmsg)
  end subroutine

  subroutine bigfft_context_destroy(context)
    type(bigfft_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  ! The field is described alike in both directions.
  subroutine bigfft_plan_transform(plan, context, field, inverse, norm, in_place, overwrite_input, stat, errmsg, &
                                   spectrum_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in) :: field
    logical, intent(in), optional :: inverse, in_place, overwrite_input
    integer, intent(in), optional :: norm
    type(*), intent(in), optional :: spectrum_strides(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(bigfft_field), target :: pair
    pair = beside(field, spectrum_strides)
    call finish(c_plan_transform(context%handle, field_to_c(pair), &
                                 transform_of(pair, inverse, norm, in_place, overwrite_input), plan%handle), &
                stat, errmsg, pair)
  end subroutine

  subroutine bigfft_plan_operation(plan, context, field, operation, stat, errmsg, output_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in) :: field
    type(bigfft_operation), intent(in), target :: operation
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: output_strides(..)
    type(bigfft_field), target :: pair
    pair = beside(field, output_strides, operation)
    call finish(c_plan_operation(context%handle, field_to_c(pair), operation_to_c(operation, pair), plan%handle), &
                stat, errmsg, pair, operation)
  end subroutine

  subroutine bigfft_plan_spectrum(plan, context, field, bins, stat, errmsg, window, max_frequency, paired)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in), target :: field
    integer, intent(in), optional :: bins, window
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional, target :: max_frequency
    logical, intent(in), optional :: paired
    call finish(c_plan_shells(context%handle, field_to_c(field), shells_of(bins, window, max_frequency, paired), &
                              plan%handle), stat, errmsg, field)
  end subroutine

  subroutine bigfft_plan_correlation(plan, context, field, phase, stat, errmsg)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in), target :: field
    logical, intent(in), optional :: phase
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_plan_correlation(context%handle, field_to_c(field), is_set(phase), plan%handle), stat, errmsg, field)
  end subroutine

  subroutine bigfft_plan_report(plan, report, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(bigfft_report), intent(out) :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_plan_report(plan%handle, report), stat, errmsg)
  end subroutine

  ! The bounds of the arrays that the plan takes; under MPI, of this rank's parts.
  subroutine bigfft_plan_boxes(plan, input, output, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(bigfft_box), intent(out), optional :: input, output
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array) :: from, to
    call finish(c_plan_arrays(plan%handle, from, to), stat, errmsg)
    if (present(input)) call take_box(from, input)
    if (present(output)) call take_box(to, output)
  end subroutine

  subroutine bigfft_plan_destroy(plan)
    type(bigfft_plan), intent(inout) :: plan
    call c_plan_destroy(plan%handle)
    plan%handle = c_null_ptr
  end subroutine

  ! The arrays' types, shapes and strides must be the plan's. They are never copied.
  subroutine bigfft_execute(plan, input, output, report, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in) :: input(..)
    type(*), intent(inout) :: output(..)
    type(bigfft_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_run(plan%handle, input, output, report=report), stat, errmsg)
  end subroutine

  ! For a real transform the array has a first axis of 2 (n / 2 + 1) real values, or n / 2 + 1 complex ones.
  subroutine bigfft_execute_in_place(plan, array, report, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(inout) :: array(..)
    type(bigfft_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_run_in_place(plan%handle, array, report=report), stat, errmsg)
  end subroutine

  ! For a field that is on_device: queues the work on a cudaStream_t and returns. The arrays are never read here.
  subroutine bigfft_enqueue(plan, input, output, stream, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in) :: input(..)
    type(*), intent(inout) :: output(..)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_run(plan%handle, input, output, stream), stat, errmsg)
  end subroutine

  subroutine bigfft_enqueue_in_place(plan, array, stream, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(inout) :: array(..)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_run_in_place(plan%handle, array, stream), stat, errmsg)
  end subroutine

  ! The shells are numbered from 0.
  subroutine bigfft_execute_spectrum(plan, input, shells, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in) :: input(..)
    type(bigfft_shell), allocatable, intent(out) :: shells(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_spectrum) :: spectrum
    type(bigfft_shell), pointer :: found(:)

    call finish(c_execute_spectrum(plan%handle, input, spectrum), stat, errmsg)
    if (spectrum%count == 0) return
    call c_f_pointer(spectrum%shells, found, [spectrum%count])
    allocate (shells(0:spectrum%count - 1), source=found)
    call c_spectrum_free(spectrum)
  end subroutine

  subroutine bigfft_execute_spectrum_pair(plan, first, second, shells, pairs, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in) :: first(..), second(..)
    type(bigfft_shell), allocatable, intent(out) :: shells(:)
    type(bigfft_pair), allocatable, intent(out) :: pairs(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_spectrum) :: spectrum
    type(bigfft_shell), pointer :: found_shells(:)
    type(bigfft_pair), pointer :: found_pairs(:)

    call finish(c_run_pair(plan%handle, first, second, spectrum=spectrum), stat, errmsg)
    if (spectrum%count == 0) return
    call c_f_pointer(spectrum%shells, found_shells, [spectrum%count])
    call c_f_pointer(spectrum%pairs, found_pairs, [spectrum%count])
    allocate (shells(0:spectrum%count - 1), source=found_shells)
    allocate (pairs(0:spectrum%count - 1), source=found_pairs)
    call c_spectrum_free(spectrum)
  end subroutine

  ! CSHIFT of the second input by -shift along the transformed axes lines it up with the first.
  ! `distinct` is false if another value is as high as the peak to rounding.
  subroutine bigfft_execute_correlation(plan, first, second, output, shift, distinct, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in) :: first(..), second(..)
    type(*), intent(inout) :: output(..)
    integer, allocatable, intent(out), optional :: shift(:)
    logical, intent(out), optional :: distinct
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_peak) :: peak
    call finish(c_run_pair(plan%handle, first, second, output, peak), stat, errmsg)
    if (present(shift)) allocate (shift, source=int(peak%shift(peak%count:1:-1)))
    if (present(distinct)) distinct = peak%distinct /= 0
  end subroutine

  ! What a plan would need. It allocates no buffers, and needs no GPU.
  subroutine bigfft_estimate(report, field, options, inverse, in_place, stat, errmsg)
    type(bigfft_report), intent(out) :: report
    type(bigfft_field), intent(in), target :: field
    type(bigfft_options), intent(in), optional, target :: options
    logical, intent(in), optional :: inverse, in_place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_estimate(options_to_c(options), field_to_c(field), transform_of(field, inverse, in_place=in_place), &
                           report), stat, errmsg, field)
  end subroutine

  ! The schedule as lines of text, with its axes in C's order.
  function bigfft_describe(report) result(text)
    type(bigfft_report), intent(in) :: report
    character(:), allocatable :: text
    text = text_of(report%description)
  end function

  ! 0 if there is none of the argument's kind.
  integer(c_int32_t) function bigfft_next_fast_size_i4(length) result(fast)
    integer(c_int32_t), intent(in) :: length
    integer(c_int64_t) :: wide
    wide = c_next_fast_size(int(length, c_int64_t))
    fast = int(merge(wide, 0_c_int64_t, wide <= huge(fast)), c_int32_t)
  end function

  integer(c_int64_t) function bigfft_next_fast_size_i8(length) result(fast)
    integer(c_int64_t), intent(in) :: length
    fast = c_next_fast_size(length)
  end function

  ! Zeroed memory that the GPU copies at the link's full speed. C_F_POINTER makes an array of it.
  subroutine bigfft_pinned_allocate(memory, bytes, stat, errmsg)
    type(c_ptr), intent(out) :: memory
    integer(c_int64_t), intent(in) :: bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_pinned_allocate(bytes, memory), stat, errmsg)
  end subroutine

  subroutine bigfft_pinned_free(memory, stat, errmsg)
    type(c_ptr), intent(inout) :: memory
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_pinned_free(memory), stat, errmsg)
    memory = c_null_ptr
  end subroutine
end module
