program solver
  use checks
  implicit none
  type(bigfft_context) :: context
  type(bigfft_plan) :: plan
  real(dp) :: standing(nx, ny), u(nx, ny), modes(4, 2), factor
  integer :: x, y

  do concurrent(x=1:nx, y=1:ny)
    standing(x, y) = cos(3*pi*(x - 0.5_dp)/nx)*sin(pi*(y - 0.5_dp)/ny)
  end do
  call bigfft_context_create(context, bigfft_options(backend=bigfft_backend_cpu))

  call bigfft_plan_transform(plan, context, &
                             bigfft_field([nx, ny], bigfft_float64, kinds=[bigfft_dct2, bigfft_dst2], modes=[4, 2]))
  call bigfft_execute(plan, standing, modes)
  modes(4, 1) = modes(4, 1) - nx*ny
  call check(all(abs(modes) < 1e-11_dp), "kinds and modes are in Fortran's order")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_operation(plan, context, bigfft_field([nx, ny], bigfft_float64), &
                             bigfft_poisson([bigfft_ends_neumann, bigfft_ends_dirichlet], bigfft_stencil_fd2, 0.5))
  call bigfft_execute(plan, standing, u)
  factor = 2*cos(3*pi/nx) + 2*cos(pi/ny) - 4.25_dp
  call check(all(abs(factor*u - standing) < 1e-13_dp), "and so are walls")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_transform(plan, context, bigfft_field([nx, ny], bigfft_float64, modes=4), stat=stat, errmsg=errmsg)
  call check_refused("modes needs one whole number for each")
  call bigfft_context_destroy(context)
end program
