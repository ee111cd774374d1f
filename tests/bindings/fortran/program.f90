program from_a_string
  use checks
  implicit none
  type(bigfft_context) :: context
  type(bigfft_field) :: field
  type(bigfft_plan) :: plan
  type(bigfft_operation) :: steps
  type(bigfft_result), allocatable :: results(:)
  real(dp), target :: u(nx, ny, nz), v(nx, ny, nz, 2)
  complex(dp), target :: spectrum((nx + 1)/2, ny, nz)
  real(dp), parameter :: kx = 2*pi*2/(nx*0.5_dp)

  field = bigfft_field(shape(u), bigfft_float64, spacing=[0.5_dp, 1.0_dp, 2.0_dp])
  call bigfft_context_create(context, bigfft_options(backend=bigfft_backend_cpu))

  ! k[2] goes along the first index, and x[0] along the last. A stack's layers are along a further, last index.
  steps = bigfft_program("for _ in range(n):"//new_line("a")// &
                         "  u = ifft(exp(-dt * k[2]**2) * fft(u))"//new_line("a")// &
                         "v = stack([u, x[0] + 0 * u]); power = mean(u**2); turned = c * 1j")
  call bigfft_add_input(steps, "u")
  call bigfft_add_output(steps, "v")
  call bigfft_set_number(steps, "n", 3)
  call bigfft_set_number(steps, "dt", 0.01_dp)
  call bigfft_set_number(steps, "c", (1.0_dp, -2.0e-3_dp))
  call bigfft_plan_operation(plan, context, field, steps)
  u = wave(0)
  call bigfft_execute_arrays(plan, [bigfft_argument(u)], [bigfft_argument(v)], results=results)
  call check(all(abs(v(:, :, :, 1) - exp(-0.03_dp*kx**2)*u) < 1e-12_dp), "the steps")
  call check(all(abs(v(:, :, 4, 2) - 6) < 1e-12_dp), "x[0] goes along the last index")
  call check(all(abs(bigfft_values(results, "power") - exp(-0.06_dp*kx**2)/2) < 1e-12_dp), "a number")
  call check(all(abs(bigfft_values(results, "turned") - [2.0e-3_dp, 1.0_dp]) < 1e-15_dp), "a complex number")
  call bigfft_set_number(plan, "dt", 0.02_dp)
  call bigfft_set_number(plan, "n", 5)
  call bigfft_execute(plan, u, v)
  call check(all(abs(v(:, :, :, 1) - exp(-0.1_dp*kx**2)*u) < 1e-12_dp), "new numbers")
  call bigfft_set_number(plan, "dx", 1, stat, errmsg)
  call check_refused("dx")
  call bigfft_plan_destroy(plan)

  steps = bigfft_program("u = ifft(s) + v[1]")
  call bigfft_add_input(steps, "s", spectrum=.true.)
  call bigfft_add_input(steps, "v", shape=shape(v), type=bigfft_float64)
  call bigfft_add_output(steps, "u")
  call bigfft_plan_operation(plan, context, field, steps)
  spectrum = peak()*size(u)
  call bigfft_execute_arrays(plan, [bigfft_argument(spectrum), bigfft_argument(v)], [bigfft_argument(u)])
  call check(all(abs(u - wave(0) - v(:, :, :, 2)) < 1e-12_dp), "a spectrum and a stack as inputs")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_operation(plan, context, field, bigfft_program("a = (1 +"), stat, errmsg)
  call check_refused("line 1")
  call bigfft_context_destroy(context)
end program
