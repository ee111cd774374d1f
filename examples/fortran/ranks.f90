! Solves Poisson's equation on a periodic cube, in slabs over MPI ranks with 256 KiB of tile buffers each.
program ranks
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use bigfft
  use bigfft_mpi
  implicit none
  integer, parameter :: n = 64
  real(real64), parameter :: h = 2*acos(-1.0_real64)/n
  real(real64), allocatable :: exact(:, :, :), u(:, :, :)
  type(bigfft_context) :: context
  type(bigfft_plan) :: plan
  type(bigfft_box) :: mine
  integer :: provided, x, y, z

  call mpi_init_thread(mpi_thread_funneled, provided)
  call bigfft_mpi_context_create(context, mpi_comm_world%mpi_val, bigfft_options(device_memory=256*bigfft_kib))
  call bigfft_mpi_plan_operation(plan, context, mpi_comm_world%mpi_val, &
                                 bigfft_field([n, n, n], bigfft_float64, spacing=[h]), bigfft_poisson())
  call bigfft_plan_boxes(plan, mine)

  allocate (exact(n, n, mine%first(3):mine%last(3)))
  do concurrent(x=1:n, y=1:n, z=mine%first(3):mine%last(3))
    exact(x, y, z) = sin(x*h)*cos(2*y*h)*sin(3*z*h)
  end do
  u = -(1 + 4 + 9)*exact
  call bigfft_execute_in_place(plan, u)

  call bigfft_plan_destroy(plan)
  call bigfft_context_destroy(context)
  call mpi_finalize()
  print '("planes ", i0, " to ", i0, ": error", es9.1)', mine%first(3), mine%last(3), norm2(u - exact)
  if (.not. norm2(u - exact) < 1e-10_real64) error stop
end program
