program core
  use checks
  implicit none
  type(bigfft_options), parameter :: options = bigfft_options(backend=bigfft_backend_cpu, device_memory=16*bigfft_kib)
  type(bigfft_context) :: context
  type(bigfft_plan) :: plan
  type(bigfft_field) :: field

  field = bigfft_field([nx, ny, nz], bigfft_float64)
  call bigfft_context_create(context, options)
  call test_transforms()
  call test_in_place()
  call test_operations()
  call test_spectrum()
  call test_refusals()
  call test_pinned()
  call bigfft_context_destroy(context)

contains

  subroutine test_transforms()
    complex(dp) :: half((nx + 1)/2, ny, nz), rows(nx, ny/2 + 1, nz)
    real(dp) :: haloed(0:nx + 1, 0:ny + 1, nz)
    type(bigfft_report) :: report, estimated
    type(bigfft_memory) :: memory
    type(bigfft_field) :: inside
    complex(dp) :: spaced(nx + 1, ny, nz)

    call bigfft_estimate(estimated, field, options)
    call bigfft_plan_transform(plan, context, field, norm=bigfft_norm_forward)
    call bigfft_context_memory(context, memory)
    call bigfft_execute(plan, wave(0), half, report)
    call check(all(abs(half - peak()) < 1e-14_dp), "the first axis is halved")
    call check(report%tiles > report%passes .and. report%tiles == estimated%tiles, "the report")
    call check(memory%device_bytes == estimated%memory%device_bytes, "the estimate")
    call check(len(bigfft_describe(report)) > 20, "the description")
    call bigfft_plan_destroy(plan)

    haloed = 7
    inside = bigfft_field(int([nx, ny, nz], c_int64_t), bigfft_float64, strides=[1, nx + 2, (nx + 2)*(ny + 2)])
    call bigfft_plan_transform(plan, context, inside, inverse=.true., norm=bigfft_norm_forward)
    call bigfft_execute(plan, half, haloed(1:nx, 1:ny, :))
    call check(all(abs(haloed(1:nx, 1:ny, :) - wave(0)) < 1e-13_dp) .and. all(haloed(0, :, :) > 6), "a section")
    call bigfft_plan_destroy(plan)
    call bigfft_plan_transform(plan, context, inside, norm=bigfft_norm_forward, &
                               spectrum_strides=[2, nx + 1, (nx + 1)*ny])
    call bigfft_execute(plan, haloed(1:nx, 1:ny, :), spaced(::2, :, :))
    call check(all(abs(spaced(::2, :, :) - peak()) < 1e-14_dp), "the same field, forward")
    call bigfft_plan_destroy(plan)
    call bigfft_plan_operation(plan, context, inside, bigfft_filter(gaussian=1000), &
                               output_strides=[1, nx + 2, (nx + 2)*(ny + 2)])
    call bigfft_execute_in_place(plan, haloed(1:nx, 1:ny, :))
    call check(all(abs(haloed(1:nx, 1:ny, :)) < 1e-13_dp) .and. all(haloed(0, :, :) > 6), "a section, in place")
    call bigfft_plan_destroy(plan)

    call bigfft_plan_transform(plan, context, bigfft_field([nx, ny, nz], bigfft_float64, axes=[2, 1]))
    call bigfft_execute(plan, wave(0), rows)
    call check(abs(rows(3, 4, 1) - 0.5_dp*nx*ny) < 1e-11_dp, "the first axis listed is halved")
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_in_place()
    real(dp) :: padded(nx + 1, ny, nz)
    complex(c_float_complex) :: line(8)

    padded(:nx, :, :) = wave(0)
    call bigfft_plan_transform(plan, context, field, norm=bigfft_norm_forward, in_place=.true.)
    call bigfft_execute_in_place(plan, padded)
    call check(all(abs(cmplx(padded(1::2, :, :), padded(2::2, :, :), dp) - peak()) < 1e-14_dp), "padded rows")
    call bigfft_execute_in_place(plan, padded(:nx, :, :), stat=stat, errmsg=errmsg)
    call check_refused("the plan takes float64 (16,12,10)")
    call bigfft_plan_destroy(plan)

    line = 1
    call bigfft_plan_transform(plan, context, bigfft_field(shape(line), bigfft_complex64))
    call bigfft_execute_in_place(plan, line)
    call check(abs(line(1) - 8) < 1e-5 .and. all(abs(line(2:)) < 1e-5), "complex, in place")
    call bigfft_plan_destroy(plan)
  end subroutine

  logical function yields(grid, operation, expected)
    type(bigfft_field), intent(in) :: grid
    type(bigfft_operation), intent(in) :: operation
    real(dp), intent(in) :: expected(:, :, :)
    real(dp) :: u(nx, ny, nz)
    u = wave(0)
    call bigfft_plan_operation(plan, context, grid, operation)
    call bigfft_execute_in_place(plan, u)
    call bigfft_plan_destroy(plan)
    yields = all(abs(u - expected) < 1e-12_dp)
  end function

  subroutine test_operations()
    real(dp), parameter :: f2 = 2**2 + 6**2 + 16**2
    real(dp), target :: kernel(3, 1, 1)
    type(bigfft_field) :: spaced
    type :: pair
      real(dp) :: a, b
    end type
    type(pair), target :: pairs(3, 1, 1)
    real(dp), pointer :: absent(:, :, :) => null()

    spaced = bigfft_field([nx, ny, nz], bigfft_float64, spacing=[1.0_dp/nx, 0.5_dp/ny, 0.25_dp/nz])
    call check(yields(spaced, bigfft_poisson(), -wave(0)/(4*pi**2*f2)), "Poisson")
    call check(yields(spaced, bigfft_filter(gaussian=0.01_dp), wave(0)*exp(-2e-4_dp*pi**2*f2)), "Gaussian")
    call check(yields(spaced, bigfft_filter(lowpass=18, highpass=17.0), wave(0)), "band")
    call check(yields(field, bigfft_operator(scale_by_kx), 2*wave(0)), "operator")
    kernel(:, 1, 1) = [0, 0, 2]
    call check(yields(field, bigfft_convolution(kernel, bigfft_boundary_wrap), 2*wave(1)), "convolution")
    call bigfft_plan_operation(plan, context, field, bigfft_convolution(kernel(::2, :, :)), stat, errmsg)
    call check_refused("contiguous")
    call bigfft_plan_operation(plan, context, field, bigfft_convolution(pairs%a), stat, errmsg)
    call check_refused("contiguous")
    call bigfft_plan_operation(plan, context, field, bigfft_convolution(absent), stat, errmsg)
    call check_refused("contiguous")
    call bigfft_plan_operation(plan, context, field, bigfft_filter(lowpass=[1, 2]), stat, errmsg)
    call check_refused("`lowpass` 1,2: expected a finite number")
    spaced = bigfft_field([nx, ny, nz], bigfft_float64, spacing=0.5)
    call check(yields(spaced, bigfft_filter(lowpass=0.5), 0*wave(0)), "one spacing for all axes")
  end subroutine

  subroutine test_spectrum()
    type(bigfft_shell), allocatable :: shells(:)
    call bigfft_plan_spectrum(plan, context, field, bins=10)
    call bigfft_execute_spectrum(plan, wave(0), shells)
    call check(lbound(shells, 1) == 0 .and. size(shells) == 11, "the shells' bounds")
    call check(abs(shells(10)%total - 0.5_dp) < 1e-12_dp, "the wave's shell")
    call bigfft_execute_spectrum(plan, [1.0], shells, stat, errmsg)
    call check_refused("the input is float32 (1)")
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_refusals()
    complex(dp) :: half((nx + 1)/2, ny, nz)
    real(dp) :: padded(nx + 1, ny, nz)
    type(bigfft_report) :: report

    call bigfft_execute(plan, wave(0), half, stat=stat, errmsg=errmsg)
    call check_refused("plan")
    call bigfft_plan_transform(plan, context, field)
    call bigfft_execute(plan, real(wave(0)), half, stat=stat, errmsg=errmsg)
    call check_refused("the input is float32 (15,12,10)")
    call bigfft_execute(plan, nint(wave(0)), half, stat=stat, errmsg=errmsg)
    call check_refused("neither real nor complex")
    call bigfft_execute(plan, wave(0), half(:, :, 2:), stat=stat, errmsg=errmsg)
    call check_refused("the output is complex128 (8,12,9)")
    call bigfft_execute(plan, padded(:nx, :, :), half, stat=stat, errmsg=errmsg)
    call check_refused("strides (1,16,192)")
    call bigfft_execute_in_place(plan, padded, stat=stat, errmsg=errmsg)
    call check_refused("in_place")
    call bigfft_plan_destroy(plan)

    call bigfft_plan_transform(plan, context, bigfft_field([4, 4], bigfft_float64, [0]), stat=stat, errmsg=errmsg)
    call check_refused("axes must be from 1")
    call bigfft_estimate(report, bigfft_field([4], bigfft_float64, spacing=[pi, pi]), stat=stat, errmsg=errmsg)
    call check_refused("spacing")
    call bigfft_estimate(report, bigfft_field([4.5, 4.0], bigfft_float64), stat=stat, errmsg=errmsg)
    call check_refused("whole numbers")
    call bigfft_estimate(report, bigfft_field([4, 4], bigfft_float64, strides=[1]), stat=stat, errmsg=errmsg)
    call check_refused("strides")
    call bigfft_estimate(report, field, bigfft_options(device_memory=100), stat=stat)
    call check(stat == bigfft_device_budget_too_small, "a small budget")
    call bigfft_estimate(report, field, bigfft_options(device_memory=bigfft_smallest_budget()))
  end subroutine

  subroutine test_pinned()
    type(c_ptr) :: memory
    integer(c_int), pointer :: zeros(:)
    call bigfft_pinned_allocate(memory, 4*bigfft_kib)
    call c_f_pointer(memory, zeros, [1024])
    call check(all(zeros == 0), "pinned memory")
    call bigfft_pinned_free(memory)
    call check(bigfft_next_fast_size(10983) == 11025, "a fast size")
    call check(bigfft_next_fast_size(huge(1)) == 0, "no fast size of that kind")
    call check(bigfft_next_fast_size(2*bigfft_gib - 1) == 2*bigfft_gib, "a 64-bit fast size")
  end subroutine
end program
