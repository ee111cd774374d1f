! The half spectrum of a real volume, through 1 MiB of tile buffers.
program transform
  use bigfft
  implicit none
  integer, parameter :: nx = 96, ny = 80, nz = 72
  real, parameter :: two_pi = 2*acos(-1.0)
  real, allocatable :: volume(:, :, :)
  complex, allocatable :: spectrum(:, :, :)
  type(bigfft_context) :: context
  type(bigfft_plan) :: plan
  type(bigfft_report) :: report
  integer :: x, y, z

  allocate (volume(0:nx - 1, 0:ny - 1, 0:nz - 1), spectrum(0:nx/2, 0:ny - 1, 0:nz - 1))
  do concurrent(x=0:nx - 1, y=0:ny - 1, z=0:nz - 1)
    volume(x, y, z) = cos(two_pi*(5.0*x/nx + 3.0*y/ny + 2.0*z/nz))
  end do

  call bigfft_context_create(context, bigfft_options(device_memory=bigfft_mib))
  call bigfft_plan_transform(plan, context, bigfft_field(shape(volume), bigfft_float32), norm=bigfft_norm_forward)
  call bigfft_execute(plan, volume, spectrum, report)
  call bigfft_plan_destroy(plan)
  call bigfft_context_destroy(context)

  ! A cosine is half of one mode, and nothing else.
  spectrum(5, 3, 2) = spectrum(5, 3, 2) - 0.5
  print '(a, /, "error", es9.1)', bigfft_describe(report), norm2(abs(spectrum))
  if (.not. norm2(abs(spectrum)) < 1e-5 .or. report%tiles <= report%passes) error stop
end program
