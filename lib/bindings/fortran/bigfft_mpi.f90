! Plans spread over MPI ranks. These calls are collective, as is executing their plans with the module bigfft.
! `comm` is an integer handle: with mpi_f08, pass comm%mpi_val.
module bigfft_mpi
  use bigfft_types
  implicit none
  private

  public :: bigfft_mpi_layout, bigfft_mpi_pencil, bigfft_mpi_context_create
  public :: bigfft_mpi_plan_transform, bigfft_mpi_plan_operation, bigfft_mpi_plan_spectrum
  public :: bigfft_mpi_plan_correlation, bigfft_mpi_pipeline_layout, bigfft_mpi_plan_pipeline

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
    integer(c_int) function c_mpi_transform(context, comm, field, transform, layout, plan) &
      bind(c, name="bigfft_fortran_mpi_plan_transform")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: comm
      type(c_field), intent(in) :: field
      type(c_transform), intent(in) :: transform
      type(c_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_mpi_operation(context, comm, field, operation, layout, plan) &
      bind(c, name="bigfft_fortran_mpi_plan_operation")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: comm
      type(c_field), intent(in) :: field
      type(c_operation), intent(in) :: operation
      type(c_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_mpi_shells(context, comm, field, shells, layout, plan) &
      bind(c, name="bigfft_fortran_mpi_plan_shells")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: comm
      type(c_field), intent(in) :: field
      type(c_shells), intent(in) :: shells
      type(c_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_mpi_correlation(context, comm, field, phase, layout, plan) &
      bind(c, name="bigfft_fortran_mpi_plan_correlation")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: comm
      type(c_field), intent(in) :: field
      logical(c_bool), value :: phase
      type(c_layout), intent(in) :: layout
      type(c_ptr), intent(out) :: plan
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
    call finish(c_mpi_context(comm, options_to_c(options), context%handle), stat, errmsg)
  end subroutine

  ! Strides and padded rows are those of this rank's own parts.
  subroutine bigfft_mpi_plan_transform(plan, context, comm, field, inverse, norm, layout, in_place, stat, errmsg, &
                                       spectrum_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in) :: field
    logical, intent(in), optional :: inverse, in_place
    integer, intent(in), optional :: norm
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: spectrum_strides(..)
    type(bigfft_field), target :: pair
    type(c_box), target :: boxes(2)
    pair = beside(field, spectrum_strides)
    call finish(c_mpi_transform(context%handle, comm, field_to_c(pair), transform_of(pair, inverse, norm, in_place), &
                                layout_to_c(layout, pair, boxes), plan%handle), stat, errmsg, pair)
  end subroutine

  ! Every rank passes the whole kernel of a convolution.
  subroutine bigfft_mpi_plan_operation(plan, context, comm, field, operation, layout, stat, errmsg, output_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in) :: field
    type(bigfft_operation), intent(in), target :: operation
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: output_strides(..)
    type(bigfft_field), target :: pair
    type(c_box), target :: boxes(2)
    pair = beside(field, output_strides, operation)
    call finish(c_mpi_operation(context%handle, comm, field_to_c(pair), operation_to_c(operation, pair), &
                                layout_to_c(layout, pair, boxes), plan%handle), stat, errmsg, pair, operation)
  end subroutine

  subroutine bigfft_mpi_plan_spectrum(plan, context, comm, field, bins, layout, stat, errmsg, window, max_frequency, paired)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in), target :: field
    integer, intent(in), optional :: bins, window
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional, target :: max_frequency
    logical, intent(in), optional :: paired
    type(c_box), target :: boxes(2)
    call finish(c_mpi_shells(context%handle, comm, field_to_c(field), shells_of(bins, window, max_frequency, paired), &
                             layout_to_c(layout, field, boxes), plan%handle), stat, errmsg, field)
  end subroutine

  ! Both inputs have the layout's input box, and every rank gets the shift.
  subroutine bigfft_mpi_plan_correlation(plan, context, comm, field, phase, layout, stat, errmsg)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in), target :: field
    logical, intent(in), optional :: phase
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_box), target :: boxes(2)
    call finish(c_mpi_correlation(context%handle, comm, field_to_c(field), is_set(phase), &
                                  layout_to_c(layout, field, boxes), plan%handle), stat, errmsg, field)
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
  type(c_layout) function layout_to_c(layout, field, boxes) result(plain)
    type(bigfft_mpi_layout), intent(in), optional :: layout
    type(bigfft_field), intent(in), target :: field
    type(c_box), intent(out), target :: boxes(2)
    type(c_field) :: grid
    plain = c_layout()
    grid = field_to_c(field)
    if (present(layout)) plain = boxes_to_c(layout%input, layout%output, layout%transposed, grid%rank, boxes)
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
