! Transforms and the caller's procedures on several arrays of one grid. Users get it from the module bigfft.
module bigfft_pipelines
  use bigfft_types
  implicit none
  private

  public :: bigfft_pipeline, bigfft_pipeline_array, bigfft_pipeline_create, bigfft_pipeline_destroy
  public :: bigfft_pipeline_input, bigfft_pipeline_forward, bigfft_pipeline_inverse, bigfft_pipeline_output
  public :: bigfft_pipeline_map, bigfft_map_procedure, bigfft_pipeline_boxes

  ! A field or a spectrum. It may be used any number of times, and goes with its pipeline.
  type :: bigfft_pipeline_array
    type(c_ptr) :: handle = c_null_ptr
  end type

  abstract interface
    subroutine bigfft_map_procedure(inputs, outputs)
      import :: bigfft_tile
      type(bigfft_tile), intent(in) :: inputs(:), outputs(:)
    end subroutine
  end interface

contains

  ! The field's strides are the default for each input and output that is a field.
  subroutine bigfft_pipeline_create(pipeline, field, stat, errmsg)
    type(bigfft_pipeline), intent(out) :: pipeline
    type(bigfft_field), intent(in), target :: field
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_field) :: plain
    plain = field_to_c(field)
    pipeline%rank = plain%rank
    call finish(c_pipeline_create(plain, pipeline%handle), stat, errmsg, mistake_of(field))
  end subroutine

  ! A plan keeps the steps that the pipeline had, and may outlive it.
  subroutine bigfft_pipeline_destroy(pipeline)
    type(bigfft_pipeline), intent(inout) :: pipeline
    call c_pipeline_destroy(pipeline%handle)
    pipeline%handle = c_null_ptr
  end subroutine

  ! The next argument of an execution: a field, or its spectrum.
  subroutine bigfft_pipeline_input(pipeline, array, spectrum, strides, stat, errmsg)
    type(bigfft_pipeline), intent(inout) :: pipeline
    type(bigfft_pipeline_array), intent(out) :: array
    logical, intent(in), optional :: spectrum
    type(*), intent(in), optional :: strides(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t), allocatable :: steps(:)
    integer(c_int) :: status
    status = take_strides(pipeline, strides, steps)
    if (status == bigfft_ok) status = c_pipeline_input(pipeline%handle, is_set(spectrum), steps, array%handle)
    call finish(status, stat, errmsg)
  end subroutine

  subroutine bigfft_pipeline_forward(pipeline, field, spectrum, stat, errmsg)
    type(bigfft_pipeline), intent(inout) :: pipeline
    type(bigfft_pipeline_array), intent(in) :: field
    type(bigfft_pipeline_array), intent(out) :: spectrum
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_pipeline_forward(pipeline%handle, field%handle, spectrum%handle), stat, errmsg)
  end subroutine

  ! Divides by the number of points.
  subroutine bigfft_pipeline_inverse(pipeline, spectrum, field, stat, errmsg)
    type(bigfft_pipeline), intent(inout) :: pipeline
    type(bigfft_pipeline_array), intent(in) :: spectrum
    type(bigfft_pipeline_array), intent(out) :: field
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_pipeline_inverse(pipeline%handle, spectrum%handle, field%handle), stat, errmsg)
  end subroutine

  ! `fill` makes one tile of each output from one of each input, all on the same box. The library's threads
  ! call it, on the CPU several at once. No tile is cut along `whole_axes`; it may be along any other.
  subroutine bigfft_pipeline_map(pipeline, fill, inputs, outputs, whole_axes, name, stat, errmsg)
    type(bigfft_pipeline), intent(inout) :: pipeline
    procedure(bigfft_map_procedure) :: fill
    type(bigfft_pipeline_array), intent(in) :: inputs(:)
    type(bigfft_pipeline_array), intent(out) :: outputs(:)
    type(*), intent(in), optional :: whole_axes(..)
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr), target :: from(size(inputs) + 1)  ! C_LOC takes no empty array.
    type(c_ptr) :: to(size(outputs))
    integer(c_int), allocatable, target :: axes(:)
    character(:, c_char), allocatable, target :: text
    type(c_map) :: map

    from = [inputs%handle, c_null_ptr]
    to = c_null_ptr
    map = c_map(c_funloc(on_tiles), c_funloc(fill), size(inputs), c_loc(from), size(outputs))
    if (present(whole_axes)) then
      allocate (axes, source=whole_axes_of(whole_axes))
      if (.not. all(axes >= 1 .and. axes <= pipeline%rank)) then
        call finish(refusal(whole_axes_mistake), stat, errmsg)
        return
      end if
      axes = pipeline%rank - axes
      map%whole_axis_count = size(axes)
      if (size(axes) > 0) map%whole_axes = c_loc(axes)
    end if
    if (present(name)) then
      text = trim(name)//c_null_char
      map%name = c_loc(text)
    end if
    call finish(c_pipeline_map(pipeline%handle, map, to), stat, errmsg)
    outputs%handle = to
  end subroutine

  ! The next result of an execution.
  subroutine bigfft_pipeline_output(pipeline, array, strides, stat, errmsg)
    type(bigfft_pipeline), intent(inout) :: pipeline
    type(bigfft_pipeline_array), intent(in) :: array
    type(*), intent(in), optional :: strides(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t), allocatable :: steps(:)
    integer(c_int) :: status
    status = take_strides(pipeline, strides, steps)
    if (status == bigfft_ok) status = c_pipeline_output(pipeline%handle, array%handle, steps)
    call finish(status, stat, errmsg)
  end subroutine

  ! The bounds of as many of the plan's inputs and outputs as the lists hold; under MPI, of this rank's parts.
  subroutine bigfft_pipeline_boxes(plan, inputs, outputs, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(bigfft_box), intent(out), optional :: inputs(:), outputs(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status
    status = bigfft_ok
    if (present(inputs)) call take(c_plan_input, inputs)
    if (present(outputs)) call take(c_plan_output, outputs)
    call finish(status, stat, errmsg)
  contains
    subroutine take(describe, boxes)
      procedure(c_plan_input) :: describe
      type(bigfft_box), intent(out) :: boxes(:)
      type(c_array) :: array
      integer :: i
      do i = 1, size(boxes)
        if (status == bigfft_ok) status = describe(plan%handle, i - 1, array)
        if (status == bigfft_ok) call take_box(array, boxes(i))
      end do
    end subroutine
  end subroutine

  ! Without strides, `steps` stays unallocated, and so is absent as an argument.
  integer(c_int) function take_strides(pipeline, strides, steps) result(status)
    type(bigfft_pipeline), intent(in) :: pipeline
    type(*), intent(in), optional :: strides(..)
    integer(c_int64_t), allocatable, intent(out) :: steps(:)
    status = bigfft_ok
    if (.not. present(strides)) return
    steps = integers(strides, largest_exact)
    if (size(steps) /= pipeline%rank) status = refusal(stride_mistake)
  end function

  recursive integer(c_int) function on_tiles(tiles, user) bind(c, name="")
    type(c_tiles), intent(in) :: tiles
    type(c_funptr), value :: user
    procedure(bigfft_map_procedure), pointer :: fill
    type(bigfft_tile) :: inputs(tiles%input_count), outputs(tiles%output_count)
    call take_tiles(tiles%inputs, tiles%stream, inputs)
    call take_tiles(tiles%outputs, tiles%stream, outputs)
    call c_f_procpointer(user, fill)
    call fill(inputs, outputs)
    on_tiles = 0
  end function

  recursive subroutine take_tiles(first, stream, tiles)
    type(c_ptr), intent(in) :: first, stream
    type(bigfft_tile), intent(out) :: tiles(:)
    type(c_tile), pointer :: given(:)
    integer :: i
    call c_f_pointer(first, given, shape(tiles))
    do i = 1, size(tiles)
      call take_tile(given(i)%data, given(i)%array, stream, tiles(i))
    end do
  end subroutine
end module
