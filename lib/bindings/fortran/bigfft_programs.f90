! Programs: the user's own mathematics as text. Users get them from the module bigfft.
! The text is Python's, so it counts from 0 and from the slowest axis: k[0] goes along Fortran's last index.
module bigfft_programs
  use bigfft_operations
  implicit none
  private
  public :: bigfft_program, bigfft_add_input, bigfft_add_output, bigfft_set_number

  ! On an operation it gives a number its first value, and on a plan a new one. That plans and compiles nothing.
  interface bigfft_set_number
    module procedure bigfft_first_i4, bigfft_first_r4, bigfft_first_r8, bigfft_first_c8
    module procedure bigfft_new_i4, bigfft_new_r4, bigfft_new_r8, bigfft_new_c8
  end interface

contains

  ! Statements are parted by ";" or new_line("a").
  type(bigfft_operation) function bigfft_program(text) result(operation)
    character(*), intent(in) :: text
    operation = bigfft_operation("run")
    call bigfft_set(operation, "program", text)
  end function

  ! The next input of an execution. It is a field or, with `spectrum`, a field's spectrum. A stack, an array that
  ! repeats along an axis, or one of another type needs its `shape` or `type`. Across ranks the shape is the global one.
  subroutine bigfft_add_input(operation, name, shape, type, spectrum)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    type(*), intent(in), optional :: shape(..)
    integer, intent(in), optional :: type
    logical, intent(in), optional :: spectrum
    type(held_setting) :: setting
    if (present(type)) setting%kernel%array%type = type
    if (present(shape)) then
      associate (lengths => integers(shape, longest_axis))
        ! A shape that is no list of whole numbers becomes a length of 0, which planning refuses.
        setting%kernel%array%rank = max(1, size(lengths))
        setting%kernel%array%box%end(:size(lengths)) = lengths
      end associate
    end if
    call add_named(operation, merge("spectrum_in", "in         ", is_set(spectrum)), name, setting)
  end subroutine

  subroutine bigfft_add_output(operation, name)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    call bigfft_set(operation, "out", name)
  end subroutine

  subroutine bigfft_first_i4(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    call bigfft_first_r8(operation, name, real(value, c_double))
  end subroutine

  subroutine bigfft_first_r4(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    call bigfft_first_r8(operation, name, real(value, c_double))
  end subroutine

  subroutine bigfft_first_r8(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    character(32) :: text
    ! 17 digits give back the same bits.
    write (text, "(sp, es24.16e3)") value
    call bigfft_set(operation, "set", trim(name)//"="//trim(text))
  end subroutine

  subroutine bigfft_first_c8(operation, name, value)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    complex(c_double_complex), intent(in) :: value
    character(64) :: text
    write (text, "(sp, 2es24.16e3, 'j')") value
    call bigfft_set(operation, "set", trim(name)//"="//text)
  end subroutine

  subroutine bigfft_new_i4(plan, name, value, stat, errmsg)
    type(bigfft_plan), intent(inout) :: plan
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_new_r8(plan, name, real(value, c_double), stat, errmsg)
  end subroutine

  subroutine bigfft_new_r4(plan, name, value, stat, errmsg)
    type(bigfft_plan), intent(inout) :: plan
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_new_r8(plan, name, real(value, c_double), stat, errmsg)
  end subroutine

  subroutine bigfft_new_r8(plan, name, value, stat, errmsg)
    type(bigfft_plan), intent(inout) :: plan
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_new_c8(plan, name, cmplx(value, kind=c_double), stat, errmsg)
  end subroutine

  subroutine bigfft_new_c8(plan, name, value, stat, errmsg)
    type(bigfft_plan), intent(inout) :: plan
    character(*), intent(in) :: name
    complex(c_double_complex), intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_plan_set_number(plan%handle, trim(name)//c_null_char, real(value), aimag(value)), stat, errmsg)
  end subroutine
end module
