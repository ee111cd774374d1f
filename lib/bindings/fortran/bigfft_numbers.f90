! Arguments of any numeric kind, scalar or list. Not for users.
module bigfft_numbers
  use bigfft_c
  implicit none
  private
  public :: numbers, integers

  interface
    integer(c_int) function c_numbers(given, values) bind(c, name="bigfft_fortran_numbers")
      import
      type(*), intent(in) :: given(..)
      real(c_double), intent(out) :: values(max_rank)
    end function
  end interface

contains

  ! The values of a scalar or a list, integer or real, in C's order. Empty for anything else.
  function numbers(given) result(values)
    type(*), intent(in) :: given(..)
    real(c_double), allocatable :: values(:)
    real(c_double) :: found(max_rank)
    integer :: count
    count = c_numbers(given, found)
    values = found(count:1:-1)
  end function

  ! The same for whole numbers, up to a limit on their size.
  function integers(given, limit) result(values)
    type(*), intent(in) :: given(..)
    real(c_double), intent(in) :: limit
    integer(c_int64_t), allocatable :: values(:)
    associate (found => numbers(given))
      if (all(abs(found) <= limit .and. abs(found - aint(found)) <= 0)) then
        values = int(found, c_int64_t)
      else
        allocate (values(0))
      end if
    end associate
  end function
end module
