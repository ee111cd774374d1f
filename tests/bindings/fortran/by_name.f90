program by_name
  use checks
  implicit none
  type(bigfft_context) :: context
  type(bigfft_field) :: field
  type(bigfft_plan) :: plan
  type(bigfft_operation) :: operation
  real(dp), target :: image(8, 6), result(8, 6)
  integer :: i

  image = reshape([(1 + mod(i*i, 23), i=1, 48)], [8, 6])
  field = bigfft_field(shape(image), bigfft_float64)
  call bigfft_context_create(context, bigfft_options(backend=bigfft_backend_cpu))
  call test_lists()
  call test_a_kernel()
  call test_results()
  call test_scratch()
  call test_refusals()
  call bigfft_context_destroy(context)

contains

  subroutine apply()
    call bigfft_plan_operation(plan, context, field, operation)
    call bigfft_execute(plan, image, result)
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_lists()
    real(dp) :: finer(16, 6), walls(8, 6)
    operation = bigfft_operation("filter")
    call bigfft_set(operation, "gaussian", [0.0, 100.0])
    call apply()
    call check(all(abs(result(:, 1) - sum(image, 2)/6) < 1e-9_dp), "numbers are in Fortran's order")
    call bigfft_set(operation, "gaussian", "100x0")
    call apply()
    call check(all(abs(result(1, :) - sum(image, 1)/8) < 1e-9_dp), "so is a text, and the later value counts")

    operation = bigfft_poisson([bigfft_ends_neumann, bigfft_ends_dirichlet])
    call apply()
    walls = result
    operation = bigfft_operation("poisson")
    call bigfft_set(operation, "boundary", "neumann,dirichlet")
    call apply()
    call check(all(abs(result - walls) < 1e-9_dp), "and so are words")

    operation = bigfft_operation("resample")
    call bigfft_set(operation, "dims", shape(finer, c_int64_t))
    call bigfft_set(operation, "boundary", "reflect")
    call bigfft_plan_operation(plan, context, field, operation)
    call bigfft_execute(plan, spread([(cos(pi*(i - 0.5_dp)/8), i=1, 8)], 2, 6), finer)
    call check(all(abs(finer(:, 2) - [(cos(pi*(i - 0.5_dp)/16), i=1, 16)]) < 1e-9_dp), "a cosine series")
    call bigfft_plan_destroy(plan)
  end subroutine

  ! A PSF that only moves the image is centred, and so does nothing, unless it is taken as it is.
  subroutine test_a_kernel()
    real(dp), target :: psf(3, 1)
    psf(:, 1) = [0, 0, 1]
    operation = bigfft_deconvolution(psf, 1, bigfft_boundary_wrap)
    call apply()
    call check(all(abs(result - image) < 1e-9_dp), "a centred PSF")
    operation = bigfft_operation("deconvolve")
    call bigfft_set(operation, "psf", bigfft_argument(psf))
    call bigfft_set(operation, "iterations", 1)
    call bigfft_set(operation, "boundary", "wrap")
    call bigfft_set(operation, "psf_as_is", .true.)
    call apply()
    call check(all(abs(result - cshift(image, 1, 1)) < 1e-9_dp), "a PSF as it is")
  end subroutine

  subroutine test_results()
    real(dp), target :: moved(8, 6)
    type(bigfft_result), allocatable :: results(:)
    type(bigfft_report) :: report, estimated

    moved = cshift(cshift(image, 3, 1), 1, 2)
    operation = bigfft_operation("correlate")
    call bigfft_set(operation, "with")
    call bigfft_set(operation, "phase")
    call bigfft_estimate_operation(estimated, field, operation, bigfft_options(backend=bigfft_backend_cpu))
    call bigfft_plan_operation(plan, context, field, operation)
    call bigfft_execute_arrays(plan, [bigfft_argument(image), bigfft_argument(moved)], [bigfft_argument(result)], &
                               report, results=results)
    call check(all(nint(bigfft_values(results, "shift")) == [3, 1]), "a result is in Fortran's order")
    call check(estimated%passes == report%passes, "the estimate")
    i = size(bigfft_values(results, "height", stat, errmsg))
    call check_refused("no result 'height', only shift, peak")
    call bigfft_execute_arrays(plan, [bigfft_argument(image), bigfft_argument(moved(:, 2:))], [bigfft_argument(result)], &
                               stat=stat, errmsg=errmsg, results=results)
    call check_refused("the input 2 is float64 (8,5)")
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_scratch()
    type(bigfft_report) :: report
    type(bigfft_options) :: options
    type(bigfft_field) :: volume
    volume = bigfft_field([512, 512, 512], bigfft_float32)
    options = bigfft_options(backend=bigfft_backend_cpu, host_memory=64*bigfft_mib)
    call bigfft_estimate_operation(report, volume, bigfft_operation("spectrum"), options, stat)
    call check(stat == bigfft_host_budget_too_small, "the spectrum does not fit")
    options%scratch = "."
    call bigfft_estimate_operation(report, volume, bigfft_operation("spectrum"), options)
    call check(report%memory%scratch_bytes > 0, "it goes through disk")
    options = bigfft_options(host_memory=64*bigfft_mib, device_memory=64*bigfft_mib, scratch=".", gpus="0,5")
    call bigfft_estimate_operation(report, volume, bigfft_operation("spectrum"), options)
    call check(report%memory%scratch_bytes > 0 .and. index(bigfft_describe(report), "cuda:5") > 0, "on two GPUs too")
  end subroutine

  subroutine test_refusals()
    type(bigfft_operation) :: unmade
    call bigfft_plan_operation(plan, context, field, bigfft_operation("sharpen"), stat, errmsg)
    call check_refused("no operation 'sharpen'")
    call bigfft_plan_operation(plan, context, field, unmade, stat, errmsg)
    call check_refused("not made")
    operation = bigfft_poisson()
    call bigfft_set(operation, "gaussian", 2)
    call bigfft_plan_operation(plan, context, field, operation, stat, errmsg)
    call check_refused("poisson has no parameter 'gaussian'")
    call bigfft_plan_operation(plan, context, field, bigfft_filter(gaussian=image), stat, errmsg)
    call check_refused("gaussian takes a number")
    call bigfft_plan_operation(plan, context, field, bigfft_poisson(stencil=7), stat, errmsg)
    call check_refused("one of spectral, fd2")
  end subroutine
end program
