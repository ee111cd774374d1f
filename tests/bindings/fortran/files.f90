program files
  use bigfft_files
  use checks
  implicit none
  type(bigfft_operation) :: job
  type(bigfft_report) :: report
  type(bigfft_result), allocatable :: results(:)
  real(dp) :: u(nx, ny, nz)
  integer :: unit

  u = wave(0)
  open (newunit=unit, file="wave.raw", access="stream", status="replace")
  write (unit) u
  close (unit)

  ! The file's shape is slowest axis first, so this smooths along the array's first axis.
  job = on_the_wave(bigfft_operation("filter"))
  call bigfft_set(job, "gaussian", [0, 0, 1])
  call bigfft_set(job, "out", "smooth wave.npy")
  call bigfft_set(job, "host_memory", 64*bigfft_mib)
  call bigfft_set(job, "restart")
  call bigfft_run(job, report, on_message=keep_message)
  call check(all(abs(stored("smooth wave.npy") - exp(-2*(pi*2/nx)**2)*u) < 1e-12_dp), "lists are in the file's order")
  call check(report%passes > 0 .and. index(errmsg, "10x12x15") > 0, "the report and the opening line")

  job = on_the_wave(bigfft_operation("spectrum"))
  call bigfft_set(job, "bins", 10)
  call bigfft_run(job, results=results)
  call check(abs(sum(bigfft_values(results, "total")) - 0.5_dp) < 1e-12_dp, "a result")

  job = on_the_wave(bigfft_operator(scale_by_kx))
  call bigfft_set(job, "out", "scaled wave.npy")
  call bigfft_run(job)
  call check(all(abs(stored("scaled wave.npy") - 2*u) < 1e-12_dp), "an operator's tiles are in Fortran's order")

  job = on_the_wave(bigfft_operator(require_whole_last_axis, whole_axes=3))
  call bigfft_set(job, "axes", 2)
  call bigfft_set(job, "device_memory", "16K")
  call bigfft_set(job, "out", "scaled wave.npy")
  call bigfft_run(job, report)
  call check(report%tiles > 1, "and so are its whole axes")

  call test_a_pipeline()

  call bigfft_set(job, "force", .false.)
  call bigfft_run(job, stat=stat, errmsg=errmsg)
  call check_refused("scaled wave.npy exists")
  call bigfft_run(bigfft_filter(gaussian=2), stat=stat, errmsg=errmsg)
  call check_refused("`in` is required")

contains

  subroutine test_a_pipeline()
    type(bigfft_pipeline) :: steps
    type(bigfft_pipeline_array) :: given, modes, scaled(2), back
    integer :: axis

    call bigfft_pipeline_create(steps, bigfft_field([nx, ny, nz], bigfft_float64))
    call bigfft_pipeline_input(steps, given)
    call bigfft_pipeline_forward(steps, given, modes)
    call bigfft_pipeline_map(steps, scale_by_each_k, [modes], scaled)
    do axis = 1, 2
      call bigfft_pipeline_inverse(steps, scaled(axis), back)
      call bigfft_pipeline_output(steps, back)
    end do
    block
      type(bigfft_operation) :: both
      both = on_the_wave(bigfft_operation(steps))
      call bigfft_set(both, "out", "along x.npy")
      call bigfft_set(both, "out", "along y.npy")
      call bigfft_run(both)
    end block
    call bigfft_pipeline_destroy(steps)
    call check(all(abs(stored("along x.npy") - 2*u) < 1e-12_dp), "a pipeline's first output")
    call check(all(abs(stored("along y.npy") - 3*u) < 1e-12_dp), "and its second")
  end subroutine

  type(bigfft_operation) function on_the_wave(operation)
    type(bigfft_operation), intent(in) :: operation
    on_the_wave = operation
    call bigfft_set(on_the_wave, "in", "wave.raw")
    call bigfft_set(on_the_wave, "dims", [nz, ny, nx])
    call bigfft_set(on_the_wave, "stored_as", "f8")
    call bigfft_set(on_the_wave, "backend", "cpu")
    call bigfft_set(on_the_wave, "force")
  end function

  ! The values at the end of an NPY file.
  function stored(path)
    character(*), intent(in) :: path
    real(dp) :: stored(nx, ny, nz)
    integer :: file, bytes
    open (newunit=file, file=path, access="stream", status="old")
    inquire (file, size=bytes)
    read (file, pos=bytes - 8*size(stored) + 1) stored
    close (file)
  end function
end program
