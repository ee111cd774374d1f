! The procedures that stand for particular operations. Each library compiles its own part of this file.
#ifndef bigfft_mpi_fortran_EXPORTS
module bigfft_shorthands
  use bigfft_operations
  use bigfft_plans, only: bigfft_plan_operation, bigfft_estimate_operation, bigfft_execute_arrays, &
                          bigfft_execute_pipeline => bigfft_execute_arrays, bigfft_enqueue_pipeline => bigfft_enqueue_arrays
  implicit none
  private

  public :: bigfft_boundary_zero, bigfft_boundary_wrap, bigfft_boundary_reflect, bigfft_window_none, bigfft_window_hann
  public :: bigfft_ends_periodic, bigfft_ends_neumann, bigfft_ends_dirichlet, bigfft_ends_dirichlet_neumann
  public :: bigfft_ends_neumann_dirichlet, bigfft_ends_free, bigfft_stencil_spectral, bigfft_stencil_fd2
  public :: bigfft_filter, bigfft_poisson, bigfft_convolution, bigfft_deconvolution, bigfft_resampling
  public :: bigfft_power_spectrum, bigfft_correlation, bigfft_shell, bigfft_pair
  public :: bigfft_plan_transform, bigfft_plan_spectrum, bigfft_plan_correlation, bigfft_plan_pipeline
  public :: bigfft_estimate, bigfft_estimate_pipeline, bigfft_execute_pipeline, bigfft_enqueue_pipeline
  public :: bigfft_execute_spectrum, bigfft_execute_spectrum_pair, bigfft_execute_correlation

  enum, bind(c)
    enumerator :: bigfft_boundary_zero = 0, bigfft_boundary_wrap, bigfft_boundary_reflect
    enumerator :: bigfft_ends_periodic = 0, bigfft_ends_neumann, bigfft_ends_dirichlet
    enumerator :: bigfft_ends_dirichlet_neumann, bigfft_ends_neumann_dirichlet, bigfft_ends_free
    enumerator :: bigfft_stencil_spectral = 0, bigfft_stencil_fd2
    enumerator :: bigfft_window_none = 0, bigfft_window_hann
  end enum
  character(*), parameter :: boundaries(*) = [character(7) :: "zero", "wrap", "reflect"]

  type, bind(c) :: bigfft_shell
    real(c_double) :: frequency, power, total
    integer(c_int64_t) :: modes
  end type

  type, bind(c) :: bigfft_pair
    real(c_double) :: total_with, cross, correlation
  end type

  ! Every execution reads the kernel, unless it is kept. As a pointer, it cannot be an expression or lack TARGET.
  interface bigfft_convolution
    module procedure bigfft_convolution_r4, bigfft_convolution_r8, bigfft_convolution_c4, bigfft_convolution_c8
  end interface

  interface bigfft_deconvolution
    module procedure bigfft_deconvolution_r4, bigfft_deconvolution_r8
  end interface

contains

  ! `names` are those of the constants, from 0 on.
  subroutine set_choices(operation, name, given, names)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name, names(0:)
    type(*), intent(in), optional :: given(..)
    character(:), allocatable :: text
    integer :: i
    if (.not. present(given)) return
    associate (constants => integers(given, longest_axis))
      if (size(constants) == 0 .or. any(constants < 0 .or. constants >= size(names))) then
        call set_numbers(operation, name, given)  ! The library refuses them, and lists the names.
        return
      end if
      text = ""
      do i = size(constants), 1, -1
        text = text//","//trim(names(constants(i)))
      end do
    end associate
    call bigfft_set(operation, name, text(2:))
  end subroutine

  ! 0 leaves the default.
  subroutine set_count(operation, name, count)
    type(bigfft_operation), intent(inout) :: operation
    character(*), intent(in) :: name
    integer, intent(in), optional :: count
    if (.not. present(count)) return
    if (count /= 0) call bigfft_set(operation, name, count)
  end subroutine

  type(bigfft_operation) function with_boundary(name, boundary) result(operation)
    character(*), intent(in) :: name
    integer, intent(in), optional :: boundary
    operation = bigfft_operation(name)
    if (present(boundary)) call set_choices(operation, "boundary", boundary, boundaries)
  end function

  type(bigfft_operation) function bigfft_filter(gaussian, lowpass, highpass, order, boundary) result(operation)
    type(*), intent(in), optional :: gaussian(..), lowpass(..), highpass(..)
    integer, intent(in), optional :: order, boundary
    operation = with_boundary("filter", boundary)
    call set_numbers(operation, "gaussian", gaussian)
    call set_numbers(operation, "lowpass", lowpass)
    call set_numbers(operation, "highpass", highpass)
    call set_count(operation, "order", order)
  end function

  type(bigfft_operation) function bigfft_poisson(boundary, stencil, screening) result(operation)
    type(*), intent(in), optional :: boundary(..), stencil(..), screening(..)
    operation = bigfft_operation("poisson")
    call set_choices(operation, "boundary", boundary, &
                     [character(17) :: "periodic", "neumann", "dirichlet", "dirichlet-neumann", "neumann-dirichlet", "free"])
    call set_choices(operation, "stencil", stencil, ["spectral", "fd2     "])
    call set_numbers(operation, "screening", screening)
  end function

  type(bigfft_operation) function convolution_of(kernel, boundary, keep_kernel) result(operation)
    type(bigfft_argument), intent(in) :: kernel
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = with_boundary("convolve", boundary)
    call bigfft_set(operation, "kernel", kernel)
    if (is_set(keep_kernel)) call bigfft_set(operation, "keep_kernel")
  end function

  type(bigfft_operation) function bigfft_convolution_r4(kernel, boundary, keep_kernel) result(operation)
    real(c_float), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(bigfft_argument(kernel), boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_convolution_r8(kernel, boundary, keep_kernel) result(operation)
    real(c_double), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(bigfft_argument(kernel), boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_convolution_c4(kernel, boundary, keep_kernel) result(operation)
    complex(c_float_complex), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(bigfft_argument(kernel), boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_convolution_c8(kernel, boundary, keep_kernel) result(operation)
    complex(c_double_complex), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(bigfft_argument(kernel), boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_deconvolution_r4(psf, iterations, boundary) result(operation)
    real(c_float), pointer, intent(in) :: psf(..)
    integer, intent(in) :: iterations
    integer, intent(in), optional :: boundary
    operation = with_boundary("deconvolve", boundary)
    call bigfft_set(operation, "psf", bigfft_argument(psf))
    call bigfft_set(operation, "iterations", iterations)
  end function

  type(bigfft_operation) function bigfft_deconvolution_r8(psf, iterations, boundary) result(operation)
    real(c_double), pointer, intent(in) :: psf(..)
    integer, intent(in) :: iterations
    integer, intent(in), optional :: boundary
    operation = with_boundary("deconvolve", boundary)
    call bigfft_set(operation, "psf", bigfft_argument(psf))
    call bigfft_set(operation, "iterations", iterations)
  end function

  type(bigfft_operation) function bigfft_resampling(shape) result(operation)
    type(*), intent(in) :: shape(..)
    operation = bigfft_operation("resample")
    call set_numbers(operation, "dims", shape)
  end function

  type(bigfft_operation) function bigfft_power_spectrum(bins, window, max_frequency, paired) result(operation)
    integer, intent(in), optional :: bins, window
    real(c_double), intent(in), optional :: max_frequency
    logical, intent(in), optional :: paired
    operation = bigfft_operation("spectrum")
    call set_count(operation, "bins", bins)
    if (present(window)) call set_choices(operation, "window", window, ["none", "hann"])
    if (present(max_frequency)) call bigfft_set(operation, "max_frequency", max_frequency)
    if (is_set(paired)) call bigfft_set(operation, "with")
  end function

  ! Of two fields. The output has their strides.
  type(bigfft_operation) function bigfft_correlation(phase) result(operation)
    logical, intent(in), optional :: phase
    operation = bigfft_operation("correlate")
    call bigfft_set(operation, "with")
    if (is_set(phase)) call bigfft_set(operation, "phase")
    call give_output_field_strides(operation)
  end function

  subroutine bigfft_plan_transform(plan, context, field, inverse, norm, in_place, overwrite_input, stat, errmsg, &
                                   spectrum_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in) :: field
    logical, intent(in), optional :: inverse, in_place, overwrite_input
    integer, intent(in), optional :: norm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: spectrum_strides(..)
    call bigfft_plan_operation(plan, context, field, bigfft_transform(inverse, norm, in_place, overwrite_input), &
                               stat, errmsg, spectrum_strides)
  end subroutine

  subroutine bigfft_plan_spectrum(plan, context, field, bins, stat, errmsg, window, max_frequency, paired)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in) :: field
    integer, intent(in), optional :: bins, window
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional :: max_frequency
    logical, intent(in), optional :: paired
    call bigfft_plan_operation(plan, context, field, bigfft_power_spectrum(bins, window, max_frequency, paired), stat, errmsg)
  end subroutine

  subroutine bigfft_plan_correlation(plan, context, field, phase, stat, errmsg)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_field), intent(in) :: field
    logical, intent(in), optional :: phase
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_plan_operation(plan, context, field, bigfft_correlation(phase), stat, errmsg)
  end subroutine

  subroutine bigfft_plan_pipeline(plan, context, pipeline, stat, errmsg)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    type(bigfft_pipeline), intent(in) :: pipeline
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_plan_operation(plan, context, operation=bigfft_operation(pipeline), stat=stat, errmsg=errmsg)
  end subroutine

  subroutine bigfft_estimate(report, field, options, inverse, in_place, stat, errmsg)
    type(bigfft_report), intent(out) :: report
    type(bigfft_field), intent(in) :: field
    type(bigfft_options), intent(in), optional :: options
    logical, intent(in), optional :: inverse, in_place
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_estimate_operation(report, field, bigfft_transform(inverse, in_place=in_place), options, stat, errmsg)
  end subroutine

  subroutine bigfft_estimate_pipeline(report, pipeline, options, stat, errmsg)
    type(bigfft_report), intent(out) :: report
    type(bigfft_pipeline), intent(in) :: pipeline
    type(bigfft_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_estimate_operation(report, operation=bigfft_operation(pipeline), options=options, stat=stat, errmsg=errmsg)
  end subroutine

  ! The shells are numbered from 0.
  subroutine bigfft_execute_spectrum(plan, input, shells, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in), target :: input(..)
    type(bigfft_shell), allocatable, intent(out) :: shells(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(bigfft_result), allocatable :: results(:)
    call bigfft_execute_arrays(plan, [argument_of(input)], stat=stat, errmsg=errmsg, results=results)
    if (size(results) > 0) call take_shells(results, shells)
  end subroutine

  subroutine bigfft_execute_spectrum_pair(plan, first, second, shells, pairs, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in), target :: first(..), second(..)
    type(bigfft_shell), allocatable, intent(out) :: shells(:)
    type(bigfft_pair), allocatable, intent(out) :: pairs(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(bigfft_result), allocatable :: results(:)
    call bigfft_execute_arrays(plan, [argument_of(first), argument_of(second)], stat=stat, errmsg=errmsg, results=results)
    if (size(results) == 0) return
    call take_shells(results, shells)
    allocate (pairs(0:size(shells) - 1))
    pairs%total_with = bigfft_values(results, "total_with")
    pairs%cross = bigfft_values(results, "cross")
    pairs%correlation = bigfft_values(results, "correlation")
  end subroutine

  subroutine take_shells(results, shells)
    type(bigfft_result), intent(in) :: results(:)
    type(bigfft_shell), allocatable, intent(out) :: shells(:)
    allocate (shells(0:size(bigfft_values(results, "modes")) - 1))
    shells%frequency = bigfft_values(results, "frequency")
    shells%power = bigfft_values(results, "power")
    shells%total = bigfft_values(results, "total")
    shells%modes = nint(bigfft_values(results, "modes"), c_int64_t)
  end subroutine

  ! CSHIFT of the second input by -shift along the transformed axes lines it up with the first.
  ! `distinct` is false if another value is as high as the peak to rounding.
  subroutine bigfft_execute_correlation(plan, first, second, output, shift, distinct, stat, errmsg)
    type(bigfft_plan), intent(in) :: plan
    type(*), intent(in), target :: first(..), second(..)
    type(*), intent(inout), target :: output(..)
    integer, allocatable, intent(out), optional :: shift(:)
    logical, intent(out), optional :: distinct
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(bigfft_result), allocatable :: results(:)
    call bigfft_execute_arrays(plan, [argument_of(first), argument_of(second)], [argument_of(output)], &
                               stat=stat, errmsg=errmsg, results=results)
    if (present(stat)) then
      if (stat /= bigfft_ok) return
    end if
    if (present(shift)) allocate (shift, source=nint(bigfft_values(results, "shift", stat, errmsg)))
    if (present(distinct)) distinct = any(bigfft_values(results, "peak_is_distinct", stat, errmsg) > 0)
  end subroutine
end module
#else
module bigfft_mpi_shorthands
  use, intrinsic :: iso_c_binding, only: c_double
  use bigfft
  use bigfft_mpi_plans
  implicit none
  private
  public :: bigfft_mpi_plan_transform, bigfft_mpi_plan_spectrum, bigfft_mpi_plan_correlation

contains

  subroutine bigfft_mpi_plan_transform(plan, context, comm, field, inverse, norm, layout, in_place, stat, errmsg, &
                                       spectrum_strides)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in) :: field
    logical, intent(in), optional :: inverse, in_place
    integer, intent(in), optional :: norm
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(*), intent(in), optional :: spectrum_strides(..)
    call bigfft_mpi_plan_operation(plan, context, comm, field, bigfft_transform(inverse, norm, in_place), layout, &
                                   stat, errmsg, spectrum_strides)
  end subroutine

  subroutine bigfft_mpi_plan_spectrum(plan, context, comm, field, bins, layout, stat, errmsg, window, max_frequency, paired)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in) :: field
    integer, intent(in), optional :: bins, window
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional :: max_frequency
    logical, intent(in), optional :: paired
    call bigfft_mpi_plan_operation(plan, context, comm, field, bigfft_power_spectrum(bins, window, max_frequency, paired), &
                                   layout, stat, errmsg)
  end subroutine

  subroutine bigfft_mpi_plan_correlation(plan, context, comm, field, phase, layout, stat, errmsg)
    type(bigfft_plan), intent(out) :: plan
    type(bigfft_context), intent(in) :: context
    integer, intent(in) :: comm
    type(bigfft_field), intent(in) :: field
    logical, intent(in), optional :: phase
    type(bigfft_mpi_layout), intent(in), optional :: layout
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call bigfft_mpi_plan_operation(plan, context, comm, field, bigfft_correlation(phase), layout, stat, errmsg)
  end subroutine
end module
#endif
