! An operation with its settings, its passage to C as a task, and its results. Not for users.
module bigfft_operations
  use bigfft_types
  implicit none

  abstract interface
    subroutine bigfft_tile_procedure(tile)
      import :: bigfft_tile
      type(bigfft_tile), intent(in) :: tile
    end subroutine
  end interface

  ! A name or a text is its position in the operation's `texts`, or 0 for none.
  type :: held_setting
    integer :: name = 0, text = 0, count = 0
    real(c_double) :: numbers(max_rank) = 0
    type(c_tile) :: kernel
  end type

  type :: bigfft_operation
    private
    character(kind=c_char), allocatable :: texts(:)
    integer :: name = 0
    type(held_setting), allocatable :: settings(:)
    type(c_transform), allocatable :: transform
    type(bigfft_pipeline) :: pipeline
    type(c_funptr) :: change = c_null_funptr
    integer(c_int), allocatable :: whole_axes(:)  ! As C counts from the end.
    logical :: output_like_field = .false.
    character(80) :: mistake = "the operation was not made by bigfft_operation"
  end type

  ! C's task, and all that it points to. With a `mistake` there is none, which C refuses on every rank.
  type :: held_task
    type(c_task), allocatable :: plain
    character(80) :: mistake = ""
    integer :: rank = 0
    type(bigfft_operation) :: operation
    type(c_setting), allocatable :: settings(:)
    type(bigfft_field) :: field
    type(c_field) :: plain_field
    integer(c_int64_t), allocatable :: output_strides(:)
  end type

  ! A number or a list that a job finds. True and false are 1 and 0, and a complex number is two values.
  type :: bigfft_result
    character(:), allocatable :: name
    real(c_double), allocatable :: values(:)
  end type

  interface bigfft_operation
    module procedure bigfft_named_operation, bigfft_pipeline_operation
  end interface

  ! Sets a parameter by the name of the command's option. Planning or running the operation checks it.
  interface bigfft_set
    module procedure bigfft_set_name, bigfft_set_text, bigfft_set_flag, bigfft_set_kernel
    module procedure bigfft_set_i4, bigfft_set_i8, bigfft_set_r4, bigfft_set_r8
  end interface

contains

  type(bigfft_operation) function bigfft_named_operation(name) result(operation)
    character(*), intent(in) :: name
    operation%mistake = ""
    call keep_text(operation%texts, name, operation%name)
  end function

  ! The pipeline must last until the operation is planned or run.
  type(bigfft_operation) function bigfft_pipeline_operation(pipeline) result(operation)
    type(bigfft_pipeline), intent(in) :: pipeline
    operation%mistake = ""
    if (.not. c_associated(pipeline%handle)) operation%mistake = "the pipeline was not created, or was destroyed"
    operation%pipeline = pipeline
  end function

  ! For arrays. The field is described alike in both directions.
  type(bigfft_operation) function bigfft_transform(inverse, norm, in_place, overwrite_input) result(operation)
    logical, intent(in), optional :: inverse, in_place, overwrite_input
    integer, intent(in), optional :: norm
    operation%mistake = ""
    allocate (operation%transform, &
              source=c_transform(is_set(inverse), in_place=is_set(in_place), overwrite_input=is_set(overwrite_input)))
    if (present(norm)) operation%transform%norm = norm
  end function

  ! The library's threads call `change`, on the CPU several at once. No tile is cut along `whole_axes`; it may be
  ! along any other, a vector's components too.
  type(bigfft_operation) function bigfft_operator(change, whole_axes) result(operation)
    procedure(bigfft_tile_procedure) :: change
    type(*), intent(in), optional :: whole_axes(..)
    operation%mistake = ""
    operation%change = c_funloc(change)
    if (.not. present(whole_axes)) return
    allocate (operation%whole_axes, source=-whole_axes_of(whole_axes))
    if (any(operation%whole_axes >= 0)) operation%mistake = whole_axes_mistake
  end function

  recursive integer(c_int) function on_tile(data, array, stream, user) bind(c, name="")
    type(c_ptr), value :: data, stream
    type(c_array), intent(in) :: array
    type(c_funptr), value :: user
    procedure(bigfft_tile_procedure), pointer :: change
    type(bigfft_tile) :: tile

    call take_tile(data, array, stream, tile)
    call c_f_procpointer(user, change)
    call change(tile)
    on_tile = 0
  end function

  ! With no value: a flag, or a second field that executions will pass.
  subroutine bigfft_set_name(operation, name)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    call add_setting(operation, name, held_setting())
  end subroutine

  subroutine bigfft_set_text(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name, value
    type(held_setting) :: setting
    call keep_text(operation%texts, value, setting%text)
    call add_setting(operation, name, setting)
  end subroutine

  subroutine bigfft_set_flag(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    logical, intent(in) :: value
    call bigfft_set_text(operation, name, merge("true ", "false", value))
  end subroutine

  subroutine bigfft_set_kernel(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    type(bigfft_argument), intent(in) :: value
    integer :: axis
    call add_setting(operation, name, held_setting(kernel=value%plain))
    associate (array => value%plain%array, extents => value%plain%array%box%end(:value%plain%array%rank))
      if (array%rank == 0 .or. any([(extents(axis) /= 1 .and. array%strides(axis) /= product(extents(axis + 1:)), &
                                     axis=1, array%rank)])) then
        operation%mistake = "the kernel must be a contiguous array, real or complex"
      end if
    end associate
  end subroutine

  subroutine bigfft_set_i4(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value(..)
    call set_numbers(operation, name, value)
  end subroutine

  subroutine bigfft_set_i8(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value(..)
    call set_numbers(operation, name, value)
  end subroutine

  subroutine bigfft_set_r4(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value(..)
    call set_numbers(operation, name, value)
  end subroutine

  subroutine bigfft_set_r8(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value(..)
    call set_numbers(operation, name, value)
  end subroutine

  ! They stay in the caller's order, since only C knows which lists go by axis.
  subroutine set_numbers(operation, name, given)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    type(*), intent(in), optional :: given(..)
    type(held_setting) :: setting
    if (.not. present(given)) return
    setting%count = size(numbers(given))
    setting%numbers(setting%count:1:-1) = numbers(given)
    if (setting%count == 0) operation%mistake = trim(name)//" takes a number, or a list of up to 8"
    call add_setting(operation, name, setting)
  end subroutine

  subroutine give_output_field_strides(operation)
    type(bigfft_operation), intent(inout) :: operation
    operation%output_like_field = .true.
  end subroutine

  subroutine add_setting(operation, name, setting)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    type(held_setting), intent(in) :: setting
    if (.not. allocated(operation%settings)) allocate (operation%settings(0))
    operation%settings = [operation%settings, setting]
    call keep_text(operation%texts, name, operation%settings(size(operation%settings))%name)
  end subroutine

  ! A setting that has a text beside what it holds already.
  subroutine add_named(operation, name, text, setting)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name, text
    type(held_setting), intent(inout) :: setting
    call keep_text(operation%texts, text, setting%text)
    call add_setting(operation, name, setting)
  end subroutine

  subroutine keep_text(texts, text, position)
    character(kind=c_char), allocatable, intent(inout) :: texts(:)
    character(*), intent(in) :: text
    integer, intent(out) :: position
    if (.not. allocated(texts)) allocate (texts(0))
    position = size(texts) + 1
    texts = [texts, transfer(trim(text)//c_null_char, texts)]
  end subroutine

  ! With a field, the task is for arrays, and its lists are in Fortran's order.
  subroutine hold(task, operation, field, output_strides)
    type(held_task), intent(out), target :: task
    type(bigfft_operation), intent(in) :: operation
    type(bigfft_field), intent(in), optional :: field
    type(*), intent(in), optional :: output_strides(..)
    type(c_task) :: plain

    task%operation = operation
    task%mistake = operation%mistake
    task%rank = operation%pipeline%rank
    plain = c_task(pipeline=operation%pipeline%handle, user=operation%change)
    if (operation%name > 0) plain%name = c_loc(task%operation%texts(operation%name))
    if (c_associated(operation%change)) plain%function = c_funloc(on_tile)
    if (allocated(operation%whole_axes)) plain%whole_axis_count = size(operation%whole_axes)
    if (plain%whole_axis_count > 0) plain%whole_axes = c_loc(task%operation%whole_axes)
    if (allocated(operation%settings)) then
      task%settings = settings_to_c(task%operation)
      plain%settings = c_loc(task%settings)
    end if
    if (present(field)) then
      task%field = field
      task%plain_field = field_to_c(task%field)
      task%rank = task%plain_field%rank
      plain%field = c_loc(task%plain_field)
      plain%reversed_lists = .true.
      if (operation%output_like_field) plain%output_strides = task%plain_field%strides
    end if
    if (present(output_strides)) then
      task%output_strides = integers(output_strides, largest_exact)
      if (size(task%output_strides) /= task%rank) task%mistake = stride_mistake
      if (size(task%output_strides) > 0) plain%output_strides = c_loc(task%output_strides)
    end if
    if (allocated(operation%transform)) then
      task%operation%transform%spectrum_strides = plain%output_strides
      plain%output_strides = c_null_ptr
      plain%transform = c_loc(task%operation%transform)
    end if
    if (present(field) .and. mistake_of(task%field) /= "") task%mistake = mistake_of(task%field)
    if (task%mistake == "") task%plain = plain
  end subroutine

  ! The result points into the operation, and ends at a setting without a name.
  function settings_to_c(operation) result(plain)
    type(bigfft_operation), intent(in), target :: operation
    type(c_setting) :: plain(size(operation%settings) + 1)
    type(held_setting), pointer :: setting
    integer :: i
    plain = c_setting()
    do i = 1, size(operation%settings)
      setting => operation%settings(i)
      plain(i) = c_setting(c_loc(operation%texts(setting%name)), count=setting%count, &
                           kernel=c_kernel(setting%kernel%data, setting%kernel%array%rank, type=setting%kernel%array%type))
      if (setting%text > 0) plain(i)%text = c_loc(operation%texts(setting%text))
      if (setting%count > 0) plain(i)%numbers = c_loc(setting%numbers)
      if (setting%kernel%array%rank > 0) plain(i)%kernel%shape = c_loc(setting%kernel%array%box%end)
    end do
  end function

  ! Copies C's list, which may be null, and frees it.
  subroutine take_results(found, in_fortran_order, results)
    type(c_ptr), intent(in) :: found
    logical, intent(in) :: in_fortran_order
    type(bigfft_result), allocatable, intent(out), optional :: results(:)
    type(c_result), pointer :: list(:)
    real(c_double), pointer :: values(:)
    integer :: count, i, length, last

    count = 0
    do while (c_associated(found))
      call c_f_pointer(found, list, [count + 1])
      if (.not. c_associated(list(count + 1)%name)) exit
      count = count + 1
    end do
    if (present(results)) then
      allocate (results(count))
      do i = 1, count
        call c_f_pointer(found, list, [count])
        call c_f_pointer(list(i)%values, values, [list(i)%count])
        results(i)%name = text_at(list(i)%name)
        results(i)%values = values
        if (.not. (in_fortran_order .and. list(i)%per_axis)) cycle
        length = int(list(i)%count / max(list(i)%rows, 1_c_int64_t))
        do last = length, size(values), max(length, 1)
          results(i)%values(last - length + 1:last) = values(last:last - length + 1:-1)
        end do
      end do
    end if
    call c_results_free(found)
  end subroutine

  ! The values of the result with this name. It is a failure if there is none.
  function bigfft_values(results, name, stat, errmsg) result(values)
    type(bigfft_result), intent(in) :: results(:)
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable :: values(:)
    character(:), allocatable :: names
    integer :: i

    if (present(stat)) stat = bigfft_ok
    names = ""
    do i = 1, size(results)
      if (results(i)%name == name) then
        allocate (values, source=results(i)%values)
        return
      end if
      names = names//trim(merge(", only", ",     ", i == 1))//" "//results(i)%name
    end do
    allocate (values(0))
    call finish(refusal("there is no result '"//trim(name)//"'"//names), stat, errmsg)
  end function
end module
