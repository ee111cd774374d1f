! Contexts, plans and executions. Users get them from the module bigfft.
module bigfft_plans
  use bigfft_operations
  implicit none
  private

  public :: bigfft_context_create, bigfft_context_memory, bigfft_context_destroy
  public :: bigfft_plan_operation, bigfft_estimate_operation, bigfft_plan_report, bigfft_plan_boxes, bigfft_plan_destroy
  public :: bigfft_execute, bigfft_execute_in_place, bigfft_execute_arrays
  public :: bigfft_enqueue, bigfft_enqueue_in_place, bigfft_enqueue_arrays
  public :: bigfft_describe, bigfft_next_fast_size, bigfft_pinned_allocate, bigfft_pinned_free

  interface bigfft_next_fast_size
    module procedure bigfft_next_fast_size_i4, bigfft_next_fast_size_i8
  end interface

contains

  subroutine bigfft_context_create(context, options, stat, errmsg)
    type(bigfft_context), intent(out) :: context
    type(bigfft_options), intent(in), optional, target :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(options_text_length), target :: texts
    call finish(c_context_create(options_to_c(options, texts), context%handle), stat, errmsg)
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

  ! A pipeline has a field of its own. For a transform, `output_strides` are the spectrum's in both directions.
  subroutine bigfft_plan_operation(plan, context, field, operation, stat, errmsg, output_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in), optional :: field
    type(bigfft_operation), intent(in) :: operation
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: output_strides(..)
    type(held_task), target :: task
    call hold(task, operation, field, output_strides)
    call finish(c_plan_task(context%handle, task%plain, plan%handle), stat, errmsg, task%mistake)
  end subroutine

  ! What that plan would need. It allocates no buffers, and needs no GPU.
  subroutine bigfft_estimate_operation(report, field, operation, options, stat, errmsg, output_strides)
    type(bigfft_report), intent(out) :: report
    type(bigfft_field), intent(in), optional :: field
    type(bigfft_operation), intent(in) :: operation
    type(bigfft_options), intent(in), optional, target :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: output_strides(..)
    type(held_task), target :: task
    character(options_text_length), target :: texts
    call hold(task, operation, field, output_strides)
    call finish(c_estimate_task(options_to_c(options, texts), task%plain, report), stat, errmsg, task%mistake)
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

  ! The arrays' types, shapes and strides must be the plan's. They are never copied. An output may be an input.
  subroutine bigfft_execute_arrays(plan, inputs, outputs, report, stat, errmsg, results)
    type(bigfft_plan), intent(in) :: plan
    type(bigfft_argument), intent(in) :: inputs(:)
    type(bigfft_argument), intent(in), optional :: outputs(:)
    type(bigfft_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(bigfft_result), allocatable, intent(out), optional :: results(:)
    type(c_ptr) :: found
    integer(c_int) :: status

    found = c_null_ptr
    if (present(outputs)) then
      status = c_run(plan%handle, size(inputs), size(outputs), [inputs%plain, outputs%plain], report=report, results=found)
    else
      status = c_run(plan%handle, size(inputs), 0, [inputs%plain], report=report, results=found)
    end if
    call finish(status, stat, errmsg)
    call take_results(found, .true., results)
  end subroutine

  subroutine bigfft_execute(plan, input, output, report, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in), target :: input(..)
    type(*), intent(inout), target :: output(..)
    type(bigfft_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_execute_arrays(plan, [argument_of(input)], [argument_of(output)], report, stat, errmsg)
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
  subroutine bigfft_enqueue_arrays(plan, inputs, outputs, stream, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(bigfft_argument), intent(in) :: inputs(:), outputs(:)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_run(plan%handle, size(inputs), size(outputs), [inputs%plain, outputs%plain], stream), stat, errmsg)
  end subroutine

  subroutine bigfft_enqueue(plan, input, output, stream, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in), target :: input(..)
    type(*), intent(inout), target :: output(..)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_enqueue_arrays(plan, [argument_of(input)], [argument_of(output)], stream, stat, errmsg)
  end subroutine

  subroutine bigfft_enqueue_in_place(plan, array, stream, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(inout) :: array(..)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_run_in_place(plan%handle, array, stream), stat, errmsg)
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
