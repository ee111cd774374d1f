program imaging
  use bigfft
  use checks, only: check
  implicit none
  type(bigfft_context) :: context
  type(bigfft_field) :: field
  type(bigfft_plan) :: plan
  type(bigfft_shell), allocatable :: shells(:)
  type(bigfft_pair), allocatable :: pairs(:)
  double precision :: image(8, 6), result(8, 6), finer(16, 6)
  double precision, target :: psf(3, 1) = reshape([1, 2, 1], [3, 1])
  integer, allocatable :: shift(:)
  integer :: i
  logical :: distinct

  image = reshape([(1 + mod(i*i, 23), i=1, 48)], [8, 6])
  call bigfft_context_create(context)
  field = bigfft_field([8, 6], bigfft_float64)

  call bigfft_plan_operation(plan, context, field, bigfft_deconvolution(psf, 1, bigfft_boundary_wrap))
  call bigfft_execute(plan, image, result)
  call check(all(abs(4*result - cshift(image, 1, 1) - 2*image - cshift(image, -1, 1)) < 1d-9), "one iteration")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_operation(plan, context, field, bigfft_resampling([16, 6]))
  call bigfft_execute(plan, image, finer)
  call check(all(abs(finer(::2, :) - image) < 1d-9), "resampling keeps the old samples")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_operation(plan, context, field, bigfft_filter(gaussian=[0, 100], boundary=bigfft_boundary_reflect))
  call bigfft_execute(plan, image, result)
  call check(all(abs(result(:, 1) - sum(image, 2)/6) < 1d-9), "a sigma for each axis")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_correlation(plan, context, field)
  call bigfft_execute_correlation(plan, image, cshift(image, 3, 1), result, shift, distinct)
  call check(all(shift == [3, 0]) .and. distinct, "the shift is in Fortran's order")
  call bigfft_execute_correlation(plan, image, 0*image + 1, result, distinct=distinct)
  call check(.not. distinct, "a flat image gives no distinct peak")
  call bigfft_plan_destroy(plan)

  call bigfft_plan_spectrum(plan, context, field, window=bigfft_window_hann, paired=.true.)
  call bigfft_execute_spectrum_pair(plan, image, -image, shells, pairs)
  call check(all(abs(pairs%cross + shells%total) < 1d-9) .and. shells(0)%total > 1, "a cross-spectrum")
  call bigfft_plan_destroy(plan)
  call bigfft_context_destroy(context)
end program
