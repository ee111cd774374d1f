module checks
  use, intrinsic :: iso_c_binding
  use bigfft
  implicit none
  integer, parameter :: dp = c_double, nx = 15, ny = 12, nz = 10
  real(dp), parameter :: pi = acos(-1.0_dp)
  integer :: stat = 0
  character(300) :: errmsg = ""

contains

  subroutine check(passed, what)
    logical, intent(in) :: passed
    character(*), intent(in) :: what
    if (.not. passed) error stop what//"; the last message was: "//trim(errmsg)
  end subroutine

  subroutine check_refused(text)
    character(*), intent(in) :: text
    call check(stat == bigfft_invalid_argument .and. index(errmsg, text) > 0, "no refusal that says: "//text)
    errmsg = ""
  end subroutine

  subroutine keep_message(message)
    character(*), intent(in) :: message
    errmsg = trim(errmsg)//message
  end subroutine

  ! The mode (2, 3, 4), moved by `shift` cells along the first axis.
  function wave(shift)
    integer, intent(in) :: shift
    real(dp) :: wave(nx, ny, nz)
    integer :: x, y, z
    do concurrent(x=0:nx - 1, y=0:ny - 1, z=0:nz - 1)
      wave(x + 1, y + 1, z + 1) = cos(2*pi*(2.0_dp*(x - shift)/nx + 3.0_dp*y/ny + 4.0_dp*z/nz))
    end do
  end function

  ! Its half spectrum, divided by the number of points.
  function peak()
    complex(dp) :: peak((nx + 1)/2, ny, nz)
    peak = 0
    peak(3, 4, 5) = 0.5_dp
  end function

  ! Multiplies by the frequency index along the first axis.
  recursive subroutine scale_by_kx(tile)
    type(bigfft_tile), intent(in) :: tile
    complex(dp), pointer :: values(:)
    integer :: x, y, z
    call c_f_pointer(tile%data, values, [1 + sum((tile%box%last - tile%box%first)*tile%strides)])
    do z = tile%box%first(3), tile%box%last(3)
      do y = tile%box%first(2), tile%box%last(2)
        do x = tile%box%first(1), tile%box%last(1)
          associate (i => 1 + sum(([x, y, z] - tile%box%first)*tile%strides))
            values(i) = values(i)*(x - 1)
          end associate
        end do
      end do
    end do
  end subroutine

  ! Output a is the input times the frequency index along axis a.
  recursive subroutine scale_by_each_k(inputs, outputs)
    type(bigfft_tile), intent(in) :: inputs(:), outputs(:)
    integer :: axis, x, y, z, k(3)
    do axis = 1, size(outputs)
      do z = inputs(1)%box%first(3), inputs(1)%box%last(3)
        do y = inputs(1)%box%first(2), inputs(1)%box%last(2)
          do x = inputs(1)%box%first(1), inputs(1)%box%last(1)
            k = [x, y, z]
            element(outputs(axis), k) = (k(axis) - 1)*element(inputs(1), k)
          end do
        end do
      end do
    end do
  end subroutine

  recursive function element(tile, indices)
    type(bigfft_tile), intent(in) :: tile
    integer, intent(in) :: indices(:)
    complex(dp), pointer :: element, values(:)
    call c_f_pointer(tile%data, values, [1 + sum((indices - tile%box%first)*tile%strides)])
    element => values(size(values))
  end function

  recursive subroutine require_whole_last_axis(tile)
    type(bigfft_tile), intent(in) :: tile
    call check(tile%box%first(3) == 1 .and. tile%box%last(3) == nz, "the tile is cut along a whole axis")
  end subroutine
end module
