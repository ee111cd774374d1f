! Plans spread over MPI ranks. Users get them from the module bigfft_mpi.
module bigfft_mpi_plans
  use bigfft_operations
  implicit none
  private

  public :: bigfft_mpi_layout, bigfft_mpi_pencil, bigfft_mpi_context_create, bigfft_mpi_plan_operation
  public :: bigfft_mpi_estimate_operation, bigfft_mpi_pipeline_layout, bigfft_mpi_plan_pipeline

  ! This rank's parts of the global arrays. The default is slabs along the last axis; `transposed` makes a
  ! spectrum's the one before, which saves an exchange.
  type :: bigfft_mpi_layout
    type(bigfft_box) :: input, output
    logical :: transposed = .false.
  end type

  ! The same for every field of a pipeline, and for every spectrum.
  type :: bigfft_mpi_pipeline_layout
    type(bigfft_box) :: field, spectrum
    logical :: transposed = .false.
  end type

  ! Either of the two.
  type, bind(c) :: c_layout
    type(c_ptr) :: input = c_null_ptr, output = c_null_ptr
    logical(c_bool) :: transposed = .false.
  end type

  interface
    integer(c_int) function c_mpi_pencil(dimensions, shape, rank, ranks, axis, rows, box) bind(c, name="bigfft_mpi_pencil")
      import
      integer(c_int), value :: dimensions, rank, ranks, axis, rows
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_box), intent(inout) :: box
    end function
    integer(c_int) function c_mpi_context(comm, options, context) bind(c, name="bigfft_fortran_mpi_context_create")
      import
      integer(c_int), value :: comm
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_mpi_plan(context, comm, task, layout, plan) bind(c, name="bigfft_fortran_mpi_plan_task")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: comm
      type(c_task), intent(in), optional :: task
      type(c_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_mpi_estimate(options, comm, task, layout, report) &
      bind(c, name="bigfft_fortran_mpi_estimate_task")
      import
      type(c_options), intent(in) :: options
      integer(c_int), value :: comm
      type(c_task), intent(in), optional :: task
      type(c_layout), intent(in) :: layout
      type(bigfft_report), intent(inout) :: report
    end function
    integer(c_int) function c_mpi_pipeline(context, comm, pipeline, layout, plan) &
      bind(c, name="bigfft_fortran_mpi_plan_pipeline")
      import
      type(c_ptr), value :: context, pipeline
      integer(c_int), value :: comm
      type(c_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: plan
    end function
  end interface

contains

  ! The share of `rank` in pencils that are whole along `axis` (default: 1). The last other axis is cut into `rows`
  ! (default: the squarest grid), and the one before it into ranks / rows. Not collective.
  subroutine bigfft_mpi_pencil(box, shape, rank, ranks, axis, rows, stat, errmsg)
    type(bigfft_box), intent(out) :: box
    integer, intent(in) :: shape(:), rank, ranks
    integer, intent(in), optional :: axis, rows
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_array) :: array
    integer :: n, whole, cuts, status

    n = size(shape)
    whole = n - 1
    cuts = 0
    if (present(axis)) whole = merge(n - axis, axis, axis <= n)  ! C would count a negative one from the end.
    if (present(rows)) cuts = rows
    status = c_mpi_pencil(n, int(shape(n:1:-1), c_int64_t), rank, ranks, whole, cuts, array%box)
    call finish(status, stat, errmsg)
    if (status /= bigfft_ok) return
    array%rank = n
    call take_box(array, box)
  end subroutine

  ! A context whose defaults are this rank's part of the node's GPUs, cores and memory.
  subroutine bigfft_mpi_context_create(context, comm, options, stat, errmsg)
    type(bigfft_context), intent(out) :: context
    integer, intent(in) :: comm
    type(bigfft_options), intent(in), optional, target :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(options_text_length), target :: texts
    call finish(c_mpi_context(comm, options_to_c(options, texts), context%handle), stat, errmsg)
  end subroutine

  ! Strides and padded rows are those of this rank's own parts. Every rank gives a whole kernel, and gets all results.
  subroutine bigfft_mpi_plan_operation(plan, context, comm, field, operation, layout, stat, errmsg, output_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in), optional :: field
    type(bigfft_operation), intent(in) :: operation
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: output_strides(..)
    type(held_task), target :: task
    type(c_box), target :: boxes(2)
    call hold(task, operation, field, output_strides)
    call finish(c_mpi_plan(context%handle, comm, task%plain, layout_to_c(layout, task%rank, boxes), plan%handle), &
                stat, errmsg, task%mistake)
  end subroutine

  ! What that plan would need on the rank that needs the most.
  subroutine bigfft_mpi_estimate_operation(report, comm, field, operation, options, layout, stat, errmsg, output_strides)
    type(bigfft_report), intent(out) :: report
    integer, intent(in) :: comm
    type(bigfft_field), intent(in), optional :: field
    type(bigfft_operation), intent(in) :: operation
    type(bigfft_options), intent(in), optional, target :: options
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: output_strides(..)
    type(held_task), target :: task
    type(c_box), target :: boxes(2)
    character(options_text_length), target :: texts
    call hold(task, operation, field, output_strides)
    call finish(c_mpi_estimate(options_to_c(options, texts), comm, task%plain, layout_to_c(layout, task%rank, boxes), &
                               report), stat, errmsg, task%mistake)
  end subroutine

  ! A map's procedure gets global boxes, and any rank may get any box.
  subroutine bigfft_mpi_plan_pipeline(plan, context, comm, pipeline, layout, stat, errmsg)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_pipeline), intent(in) :: pipeline
    type(bigfft_mpi_pipeline_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_box), target :: boxes(2)
    type(c_layout) :: plain
    plain = c_layout()
    if (present(layout)) plain = boxes_to_c(layout%field, layout%spectrum, layout%transposed, pipeline%rank, boxes)
    call finish(c_mpi_pipeline(context%handle, comm, pipeline%handle, plain, plan%handle), stat, errmsg)
  end subroutine

  ! The results of these two point into `boxes`.
  type(c_layout) function layout_to_c(layout, rank, boxes) result(plain)
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(in) :: rank
    type(c_box), intent(out), target :: boxes(2)
    plain = c_layout()
    if (present(layout)) plain = boxes_to_c(layout%input, layout%output, layout%transposed, rank, boxes)
  end function

  type(c_layout) function boxes_to_c(first, second, transposed, rank, boxes) result(plain)
    type(bigfft_box), intent(in) :: first, second
    logical, intent(in) :: transposed
    integer, intent(in) :: rank
    type(c_box), intent(out), target :: boxes(2)
    plain = c_layout(transposed=logical(transposed, c_bool))
    boxes = [box_to_c(first, rank), box_to_c(second, rank)]
    if (allocated(first%first) .or. allocated(first%last)) plain%input = c_loc(boxes(1))
    if (allocated(second%first) .or. allocated(second%last)) plain%output = c_loc(boxes(2))
  end function

  ! A box without `rank` bounds on each side becomes one outside any array, which all ranks then refuse.
  type(c_box) function box_to_c(box, rank) result(plain)
    type(bigfft_box), intent(in) :: box
    integer, intent(in) :: rank
    plain%begin = -1
    plain%end = 0
    if (.not. (allocated(box%first) .and. allocated(box%last))) return
    if (size(box%first) /= rank .or. size(box%last) /= rank .or. rank > max_rank) return
    plain%begin = 0
    if (any(box%last < box%first)) return  ! Empty, wherever its bounds lie.
    plain%begin(:rank) = box%first(rank:1:-1) - 1
    plain%end(:rank) = box%last(rank:1:-1)
  end function
end module
