! Random plans of each planner in FFTW's legacy Fortran interface, and of some in fftw3.f03.
#define PASTE(word) word
#ifdef SINGLE
#define LEGACY(name) PASTE(sfftw_)name
#define MODERN(name) PASTE(fftwf_)name
#else
#define LEGACY(name) PASTE(dfftw_)name
#define MODERN(name) PASTE(fftw_)name
#endif

program random_plans
  use, intrinsic :: iso_c_binding
  implicit none
  include 'fftw3.f03'

  interface
    subroutine record(trial, values, count, tolerance) bind(c)
      import
      integer(c_int), value :: trial, count
      real(c_double), intent(in) :: values(*)
      real(c_double), value :: tolerance
    end subroutine
    integer(c_int) function random_from(least, most) bind(c)
      import
      integer(c_int), value :: least, most
    end function
  end interface

#ifdef SINGLE
  integer, parameter :: wp = c_float
#else
  integer, parameter :: wp = c_double
#endif
  integer, parameter :: dft = 0, r2c = 1, c2r = 2, r2r = 3, rounds = 4, legacy_planners = 5, modern_planners = 3
  integer, parameter :: reals = 2 * 2 * 13**3, flags = FFTW_ESTIMATE
  real(wp), target :: a(reals), b(reals)
  integer :: trial, family, planner, rank, sign, i, n(3), kinds(3), is(4), os(4), ie(3), oe(3)

  do trial = 0, rounds * 4 * (legacy_planners + modern_planners) - 1
    family = mod(trial, 4)
    planner = mod(trial / 4, legacy_planners + modern_planners)
    rank = random_from(2, 3)
    sign = 2 * random_from(0, 1) - 1
    do i = 1, 3
      n(i) = random_from(2, 11)
      kinds(i) = random_from(FFTW_REDFT00, FFTW_RODFT11)
      ie(i) = random_from(11, 13)
      oe(i) = random_from(11, 13)
    end do
    is = [1, ie(1), ie(1) * ie(2), product(ie)]
    os = [1, oe(1), oe(1) * oe(2), product(oe)]
    do i = 1, reals
      a(i) = random_from(-1000, 1000)
    end do
    b = 1
    if (planner < legacy_planners) then
      call legacy_trial()
    else
      call modern_trial()
    end if
    call record(trial, real(b, c_double), reals, 20.0_c_double * epsilon(a))
  end do
  call LEGACY(cleanup)()
  print '(a, i0, a)', 'expected: served ', trial, ', declined 0'

contains

#define MANY plan, rank, n, 2, a, ie, 1, is(4), b, oe, 1, os(4)
#define GURU plan, rank, n, is, os, 1, [2], is(4:), os(4:), a, b

  subroutine legacy_trial()
    integer(c_int64_t) :: plan

    select case (planner * 10 + family)
    case (00); call LEGACY(plan_dft_2d)(plan, n(1), n(2), a, b, sign, flags)
    case (01); call LEGACY(plan_dft_r2c_2d)(plan, n(1), n(2), a, b, flags)
    case (02); call LEGACY(plan_dft_c2r_2d)(plan, n(1), n(2), a, b, flags)
    case (03); call LEGACY(plan_r2r_2d)(plan, n(1), n(2), a, b, kinds(1), kinds(2), flags)
    case (10); call LEGACY(plan_dft_3d)(plan, n(1), n(2), n(3), a, b, sign, flags)
    case (11); call LEGACY(plan_dft_r2c_3d)(plan, n(1), n(2), n(3), a, b, flags)
    case (12); call LEGACY(plan_dft_c2r_3d)(plan, n(1), n(2), n(3), a, b, flags)
    case (13); call LEGACY(plan_r2r_3d)(plan, n(1), n(2), n(3), a, b, kinds(1), kinds(2), kinds(3), flags)
    case (20); call LEGACY(plan_dft)(plan, rank, n, a, b, sign, flags)
    case (21); call LEGACY(plan_dft_r2c)(plan, rank, n, a, b, flags)
    case (22); call LEGACY(plan_dft_c2r)(plan, rank, n, a, b, flags)
    case (23); call LEGACY(plan_r2r)(plan, rank, n, a, b, kinds, flags)
    case (30); call LEGACY(plan_many_dft)(MANY, sign, flags)
    case (31); call LEGACY(plan_many_dft_r2c)(MANY, flags)
    case (32); call LEGACY(plan_many_dft_c2r)(MANY, flags)
    case (33); call LEGACY(plan_many_r2r)(MANY, kinds, flags)
    case (40); call LEGACY(plan_guru_dft)(GURU, sign, flags)
    case (41); call LEGACY(plan_guru_dft_r2c)(GURU, flags)
    case (42); call LEGACY(plan_guru_dft_c2r)(GURU, flags)
    case (43); call LEGACY(plan_guru_r2r)(GURU, kinds, flags)
    end select
    select case (merge(family, -1, random_from(0, 2) > 0))
    case (dft); call LEGACY(execute_dft)(plan, a, b)
    case (r2c); call LEGACY(execute_dft_r2c)(plan, a, b)
    case (c2r); call LEGACY(execute_dft_c2r)(plan, a, b)
    case (r2r); call LEGACY(execute_r2r)(plan, a, b)
    case default; call LEGACY(execute)(plan)
    end select
    call LEGACY(destroy_plan)(plan)
  end subroutine

  subroutine modern_trial()
    complex(wp), pointer :: za(:), zb(:)
    type(MODERN(iodim)) :: dims(4)
    type(c_ptr) :: plan

    call c_f_pointer(c_loc(a), za, [reals / 2])
    call c_f_pointer(c_loc(b), zb, [reals / 2])
    dims = [(MODERN(iodim)(n(i), is(i), os(i)), i = 3, 1, -1), MODERN(iodim)(2, is(4), os(4))]
    select case ((planner - legacy_planners) * 10 + family)
    case (00); plan = MODERN(plan_dft_3d)(n(3), n(2), n(1), za, zb, sign, flags)
    case (01); plan = MODERN(plan_dft_r2c_3d)(n(3), n(2), n(1), a, zb, flags)
    case (02); plan = MODERN(plan_dft_c2r_2d)(n(2), n(1), za, b, flags)
    case (03); plan = MODERN(plan_r2r_2d)(n(2), n(1), a, b, kinds(2), kinds(1), flags)
    case (10); plan = MODERN(plan_many_dft)(rank, n, 2, za, ie, 1, is(4), zb, oe, 1, os(4), sign, flags)
    case (11); plan = MODERN(plan_many_dft_r2c)(rank, n, 2, a, ie, 1, is(4), zb, oe, 1, os(4), flags)
    case (12); plan = MODERN(plan_many_dft_c2r)(rank, n, 2, za, ie, 1, is(4), b, oe, 1, os(4), flags)
    case (13); plan = MODERN(plan_many_r2r)(rank, n, 2, a, ie, 1, is(4), b, oe, 1, os(4), kinds, flags)
    case (20); plan = MODERN(plan_guru_dft)(rank, dims, 1, dims(4:), za, zb, sign, flags)
    case (21); plan = MODERN(plan_guru_dft_r2c)(rank, dims, 1, dims(4:), a, zb, flags)
    case (22); plan = MODERN(plan_guru_dft_c2r)(rank, dims, 1, dims(4:), za, b, flags)
    case default; plan = MODERN(plan_guru_r2r)(rank, dims, 1, dims(4:), a, b, kinds, flags)
    end select
    select case (family)
    case (dft); call MODERN(execute_dft)(plan, za, zb)
    case (r2c); call MODERN(execute_dft_r2c)(plan, a, zb)
    case (c2r); call MODERN(execute_dft_c2r)(plan, za, b)
    case (r2r); call MODERN(execute_r2r)(plan, a, b)
    end select
    call MODERN(destroy_plan)(plan)
  end subroutine
end program
