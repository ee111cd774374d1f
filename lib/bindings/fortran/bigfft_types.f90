! The descriptions of a job, and their passage from Fortran's order and counting to C's. Not for users.
module bigfft_types
  use bigfft_c
  use bigfft_numbers
  implicit none

  enum, bind(c)
    enumerator :: bigfft_ok = 0, bigfft_invalid_argument, bigfft_device_budget_too_small
    enumerator :: bigfft_host_budget_too_small, bigfft_out_of_memory, bigfft_io_error
    enumerator :: bigfft_cancelled, bigfft_failed
    enumerator :: bigfft_float32 = 1, bigfft_float64, bigfft_complex64, bigfft_complex128
    enumerator :: bigfft_norm_backward = 0, bigfft_norm_ortho, bigfft_norm_forward
    enumerator :: bigfft_backend_auto = 0, bigfft_backend_cuda, bigfft_backend_cpu
    enumerator :: bigfft_boundary_zero = 0, bigfft_boundary_wrap, bigfft_boundary_reflect
    enumerator :: bigfft_dft = 0, bigfft_dct1, bigfft_dct2, bigfft_dct3, bigfft_dct4
    enumerator :: bigfft_dst1, bigfft_dst2, bigfft_dst3, bigfft_dst4
    enumerator :: bigfft_ends_periodic = 0, bigfft_ends_neumann, bigfft_ends_dirichlet
    enumerator :: bigfft_ends_dirichlet_neumann, bigfft_ends_neumann_dirichlet, bigfft_ends_free
    enumerator :: bigfft_stencil_spectral = 0, bigfft_stencil_fd2
    enumerator :: filter_kind = 1, poisson_kind, convolution_kind, operator_kind, deconvolution_kind, resampling_kind
    enumerator :: bigfft_window_none = 0, bigfft_window_hann
  end enum

  integer(c_int64_t), parameter :: bigfft_kib = 1024, bigfft_mib = bigfft_kib**2, bigfft_gib = bigfft_kib**3
  real(c_double), parameter :: largest_exact = 2.0_c_double**53, longest_axis = huge(1)
  character(*), parameter :: stride_mistake = "strides need one whole number for each axis"
  character(*), parameter :: whole_axes_mistake = "whole_axes must be from 1 to the array's rank"

  type :: bigfft_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: bigfft_plan
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: bigfft_pipeline
    type(c_ptr) :: handle = c_null_ptr
    integer :: rank = 0
  end type

  type :: bigfft_options
    integer(c_int) :: backend = bigfft_backend_auto
    integer(c_int) :: gpu = -1  ! CUDA's device number, or -1 for the default.
    integer(c_int) :: threads = 0
    integer(c_int64_t) :: device_memory = 0, host_memory = 0
  end type

  ! The indices first(a) to last(a) along each axis a, counted from 1.
  type :: bigfft_box
    integer, allocatable :: first(:), last(:)
  end type

  ! Part of an array. Element i of the box is value 1 + sum((i - box%first) * strides) at `data`.
  type :: bigfft_tile
    type(c_ptr) :: data, stream
    integer :: type
    type(bigfft_box) :: box
    integer(c_int64_t), allocatable :: strides(:)
  end type

  abstract interface
    subroutine bigfft_tile_procedure(tile)
      import :: bigfft_tile
      type(bigfft_tile), intent(in) :: tile
    end subroutine
  end interface

  ! These two hold their lists in C's order. With a `mistake`, C gets one that it refuses, on every rank.
  type :: bigfft_field
    private
    integer(c_int) :: type = 0
    integer(c_int64_t), allocatable :: shape(:), strides(:), other_strides(:)  ! Of the spectrum or the output.
    integer(c_int), allocatable :: axes(:), kinds(:)
    integer(c_int64_t), allocatable :: modes(:)
    real(c_double), allocatable :: spacing(:)
    logical(c_bool) :: on_device = .false.
    integer(c_int), allocatable :: whole_axes(:)  ! The operator's, which need the rank to be put in C's order.
    character(80) :: mistake = "the field was not made by bigfft_field"
  end type

  type :: bigfft_operation
    private
    type(c_operation) :: plain
    real(c_double), allocatable :: gaussian, lowpass, highpass
    real(c_double), allocatable :: sigmas(:)
    integer(c_int), allocatable :: extension
    integer(c_int64_t), allocatable :: resampled_shape(:)
    type(c_array) :: kernel
    integer(c_int), allocatable :: whole_axes(:)  ! As the caller counts them.
    integer(c_int), allocatable :: ends(:)
    character(80) :: mistake = ""
  end type

  interface bigfft_field
    module procedure bigfft_new_field
  end interface

  ! Every execution reads the kernel, unless it is kept. As a pointer, it cannot be an expression or lack TARGET.
  interface bigfft_convolution
    module procedure bigfft_convolution_r4, bigfft_convolution_r8, bigfft_convolution_c4, bigfft_convolution_c8
  end interface

  interface bigfft_deconvolution
    module procedure bigfft_deconvolution_r4, bigfft_deconvolution_r8
  end interface

contains

  ! A real field's spectrum is halved along the first of `axes` whose kind is the DFT. Strides are in elements.
  type(bigfft_field) function bigfft_new_field(shape, type, axes, spacing, strides, on_device, kinds, modes) result(field)
    type(*), intent(in) :: shape(..)
    integer, intent(in) :: type
    type(*), intent(in), optional :: axes(..), spacing(..), strides(..), kinds(..), modes(..)
    logical, intent(in), optional :: on_device
    integer :: rank, count

    field%mistake = ""
    field%type = type
    field%on_device = is_set(on_device)
    allocate (field%shape, source=integers(shape, longest_axis))
    rank = size(field%shape)
    count = rank
    if (present(axes)) then
      allocate (field%axes, source=rank - int(integers(axes, 1.0_c_double*max_rank), c_int))
      count = size(field%axes)
      if (count == 0 .or. any(field%axes < 0 .or. field%axes >= rank)) then
        field%mistake = "axes must be from 1 to the array's rank"
      end if
    end if
    if (present(spacing)) then
      allocate (field%spacing, source=numbers(spacing))
      if (size(field%spacing) == 1) field%spacing = spread(field%spacing(1), 1, count)
      if (size(field%spacing) /= count) field%mistake = "spacing needs one value, or one for each transformed axis"
    end if
    if (present(kinds)) then
      allocate (field%kinds, source=int(integers(kinds, longest_axis), c_int))
      if (size(field%kinds) == 1) field%kinds = spread(field%kinds(1), 1, count)
      if (size(field%kinds) /= count) field%mistake = "kinds needs one value, or one for each transformed axis"
    end if
    if (present(modes)) then
      allocate (field%modes, source=integers(modes, longest_axis))
      if (size(field%modes) /= count) field%mistake = "modes needs one whole number for each transformed axis"
    end if
    if (present(strides)) then
      allocate (field%strides, source=integers(strides, largest_exact))
      if (size(field%strides) /= rank) field%mistake = stride_mistake
    end if
    if (rank == 0) field%mistake = "the shape must be 1 to 8 whole numbers, each below 2**31"
  end function

  ! The field, with the strides of a plan's other array and an operator's whole axes.
  type(bigfft_field) function beside(field, other_strides, operation) result(pair)
    type(bigfft_field), intent(in) :: field
    type(*), intent(in), optional :: other_strides(..)
    type(bigfft_operation), intent(in), optional :: operation
    pair = field
    if (field%mistake /= "") return
    if (present(operation)) then
      if (allocated(operation%whole_axes)) then
        pair%whole_axes = size(pair%shape) - operation%whole_axes
        if (any(operation%whole_axes < 1 .or. pair%whole_axes < 0)) pair%mistake = whole_axes_mistake
      end if
    end if
    if (.not. present(other_strides)) return
    pair%other_strides = integers(other_strides, largest_exact)
    if (size(pair%other_strides) /= size(pair%shape)) pair%mistake = stride_mistake
  end function

  ! What is no list of whole numbers becomes axis 0, which no array has.
  function whole_axes_of(given) result(axes)
    type(*), intent(in) :: given(..)
    integer(c_int), allocatable :: axes(:)
    axes = int(integers(given, 1.0_c_double*max_rank), c_int)
    if (size(axes) /= size(given)) axes = [0]
  end function

  logical(c_bool) function is_set(flag)
    logical, intent(in), optional :: flag
    is_set = .false.
    if (present(flag)) is_set = logical(flag, c_bool)
  end function

  type(c_ptr) function other_strides_of(pair)
    type(bigfft_field), intent(in), target :: pair
    other_strides_of = c_null_ptr
    if (pair%mistake == "" .and. allocated(pair%other_strides)) other_strides_of = c_loc(pair%other_strides)
  end function

  type(bigfft_operation) function bigfft_filter(gaussian, lowpass, highpass, sigmas, order, boundary) result(operation)
    type(*), intent(in), optional :: gaussian(..), lowpass(..), highpass(..), sigmas(..)
    integer, intent(in), optional :: order, boundary
    if (present(sigmas)) allocate (operation%sigmas, source=numbers(sigmas))
    if (present(order)) operation%plain%order = order
    if (present(boundary)) allocate (operation%extension, source=int(boundary, c_int))
    operation%plain%kind = filter_kind
    if (present(gaussian)) call take(numbers(gaussian), operation%gaussian)
    if (present(lowpass)) call take(numbers(lowpass), operation%lowpass)
    if (present(highpass)) call take(numbers(highpass), operation%highpass)
  contains
    subroutine take(values, kept)
      real(c_double), intent(in) :: values(:)
      real(c_double), allocatable, intent(out) :: kept
      if (size(values) == 1) kept = values(1)
      if (size(values) /= 1) operation%mistake = "gaussian, lowpass and highpass take one number each"
    end subroutine
  end function

  type(bigfft_operation) function bigfft_poisson(boundary, stencil, screening) result(operation)
    type(*), intent(in), optional :: boundary(..), screening(..)
    integer, intent(in), optional :: stencil
    operation%plain%kind = poisson_kind
    if (present(stencil)) operation%plain%stencil = stencil
    if (present(boundary)) then
      allocate (operation%ends, source=int(integers(boundary, longest_axis), c_int))
      if (size(operation%ends) == 0) operation%mistake = "boundary takes bigfft_ends_ constants"
    end if
    if (.not. present(screening)) return
    operation%plain%screening = sum(numbers(screening))
    if (size(numbers(screening)) /= 1) operation%mistake = "screening takes one number"
  end function

  type(bigfft_operation) function bigfft_convolution_r4(kernel, boundary, keep_kernel) result(operation)
    real(c_float), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(kernel, boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_convolution_r8(kernel, boundary, keep_kernel) result(operation)
    real(c_double), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(kernel, boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_convolution_c4(kernel, boundary, keep_kernel) result(operation)
    complex(c_float_complex), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(kernel, boundary, keep_kernel)
  end function

  type(bigfft_operation) function bigfft_convolution_c8(kernel, boundary, keep_kernel) result(operation)
    complex(c_double_complex), pointer, intent(in) :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation = convolution_of(kernel, boundary, keep_kernel)
  end function

  type(bigfft_operation) function convolution_of(kernel, boundary, keep_kernel) result(operation)
    type(*), intent(in), target :: kernel(..)
    integer, intent(in), optional :: boundary
    logical, intent(in), optional :: keep_kernel
    operation%plain%kind = convolution_kind
    operation%plain%kernel = c_describe(kernel, operation%kernel)
    operation%plain%keep_kernel = is_set(keep_kernel)
    if (present(boundary)) operation%plain%boundary = boundary
    if (operation%kernel%rank == 0 .or. .not. is_dense(operation%kernel)) then
      operation%mistake = "the kernel must be a contiguous array, real or complex"
    end if
  end function

  type(bigfft_operation) function bigfft_deconvolution_r4(psf, iterations, boundary) result(operation)
    real(c_float), pointer, intent(in) :: psf(..)
    integer, intent(in) :: iterations
    integer, intent(in), optional :: boundary
    operation = deconvolution_of(convolution_of(psf), iterations, boundary)
  end function

  type(bigfft_operation) function bigfft_deconvolution_r8(psf, iterations, boundary) result(operation)
    real(c_double), pointer, intent(in) :: psf(..)
    integer, intent(in) :: iterations
    integer, intent(in), optional :: boundary
    operation = deconvolution_of(convolution_of(psf), iterations, boundary)
  end function

  type(bigfft_operation) function deconvolution_of(blur, iterations, boundary) result(operation)
    type(bigfft_operation), intent(in) :: blur
    integer, intent(in) :: iterations
    integer, intent(in), optional :: boundary
    operation = blur
    operation%plain%kind = deconvolution_kind
    operation%plain%iterations = iterations
    if (present(boundary)) allocate (operation%extension, source=int(boundary, c_int))
  end function

  type(bigfft_operation) function bigfft_resampling(shape) result(operation)
    type(*), intent(in) :: shape(..)
    operation%plain%kind = resampling_kind
    allocate (operation%resampled_shape, source=integers(shape, longest_axis))
  end function

  pure logical function is_dense(array)
    type(c_array), intent(in) :: array
    integer :: axis
    associate (extents => array%box%end(:array%rank))
      is_dense = all([(extents(axis) == 1 .or. array%strides(axis) == product(extents(axis + 1:)), &
                       axis=1, array%rank)])
    end associate
  end function

  ! The library's threads call `change`, on the CPU several at once. No tile is cut along `whole_axes`; it may be
  ! along any other, a vector's components too.
  type(bigfft_operation) function bigfft_operator(change, whole_axes) result(operation)
    procedure(bigfft_tile_procedure) :: change
    type(*), intent(in), optional :: whole_axes(..)
    if (present(whole_axes)) allocate (operation%whole_axes, source=whole_axes_of(whole_axes))
    operation%plain%kind = operator_kind
    operation%plain%function = c_funloc(on_tile)
    operation%plain%user = c_funloc(change)
  end function

  recursive integer(c_int) function on_tile(data, array, stream, user) bind(c, name="")
    type(c_ptr), value :: data, stream
    type(c_array), intent(in) :: array
    type(c_funptr), value :: user
    procedure(bigfft_tile_procedure), pointer :: change
    type(bigfft_tile) :: tile

    call take_tile(data, array, stream, tile)
    call c_f_procpointer(user, change)
    call change(tile)
    on_tile = 0
  end function

  recursive subroutine take_tile(data, array, stream, tile)
    type(c_ptr), intent(in) :: data, stream
    type(c_array), intent(in) :: array
    type(bigfft_tile), intent(out) :: tile
    tile%data = data
    tile%stream = stream
    tile%type = array%type
    call take_box(array, tile%box)
    allocate (tile%strides, source=array%strides(array%rank:1:-1))
  end subroutine

  recursive subroutine take_box(array, box)
    type(c_array), intent(in) :: array
    type(bigfft_box), intent(out) :: box
    box%first = int(array%box%begin(array%rank:1:-1)) + 1
    box%last = int(array%box%end(array%rank:1:-1))
  end subroutine

  ! The results of these point into their arguments.
  type(c_options) function options_to_c(options) result(plain)
    type(bigfft_options), intent(in), optional, target :: options
    plain = c_options()
    if (.not. present(options)) return
    plain = c_options(options%backend, c_null_ptr, options%threads, options%device_memory, options%host_memory)
    if (options%gpu /= -1) plain%gpu = c_loc(options%gpu)
  end function

  type(c_field) function field_to_c(field) result(plain)
    type(bigfft_field), intent(in), target :: field
    plain = c_field()
    if (field%mistake /= "") return
    plain = c_field(size(field%shape), c_loc(field%shape), field%type, on_device=field%on_device)
    if (allocated(field%axes)) plain%axis_count = size(field%axes)
    if (allocated(field%axes)) plain%axes = c_loc(field%axes)
    if (allocated(field%spacing)) plain%spacing = c_loc(field%spacing)
    if (allocated(field%strides)) plain%strides = c_loc(field%strides)
    if (allocated(field%kinds)) plain%kinds = c_loc(field%kinds)
    if (allocated(field%modes)) plain%modes = c_loc(field%modes)
  end function

  type(c_operation) function operation_to_c(operation, pair) result(plain)
    type(bigfft_field), intent(in), target :: pair
    type(bigfft_operation), intent(in), target :: operation
    plain = c_operation()
    if (operation%mistake /= "") return
    plain = operation%plain
    plain%output_strides = other_strides_of(pair)
    if (allocated(operation%gaussian)) plain%gaussian = c_loc(operation%gaussian)
    if (allocated(operation%lowpass)) plain%lowpass = c_loc(operation%lowpass)
    if (allocated(operation%highpass)) plain%highpass = c_loc(operation%highpass)
    if (allocated(pair%whole_axes)) plain%whole_axis_count = size(pair%whole_axes)
    if (plain%whole_axis_count > 0) plain%whole_axes = c_loc(pair%whole_axes)
    if (allocated(operation%ends)) plain%end_count = size(operation%ends)
    if (allocated(operation%ends)) plain%ends = c_loc(operation%ends)
    if (allocated(operation%sigmas)) plain%sigma_count = size(operation%sigmas)
    if (plain%sigma_count > 0) plain%sigmas = c_loc(operation%sigmas)
    if (allocated(operation%extension)) plain%extension = c_loc(operation%extension)
    if (allocated(operation%resampled_shape)) plain%resampled_rank = size(operation%resampled_shape)
    if (plain%resampled_rank > 0) plain%resampled_shape = c_loc(operation%resampled_shape)
    plain%kernel_rank = operation%kernel%rank
    plain%kernel_shape = c_loc(operation%kernel%box%end)
    plain%kernel_type = operation%kernel%type
  end function

  type(c_transform) function transform_of(pair, inverse, norm, in_place, overwrite_input) result(plain)
    type(bigfft_field), intent(in), target :: pair
    logical, intent(in), optional :: inverse, in_place, overwrite_input
    integer, intent(in), optional :: norm
    plain = c_transform(spectrum_strides=other_strides_of(pair))
    plain%inverse = is_set(inverse)
    if (present(norm)) plain%norm = norm
    plain%in_place = is_set(in_place)
    plain%overwrite_input = is_set(overwrite_input)
  end function

  ! The result points to `max_frequency`.
  type(c_shells) function shells_of(bins, window, max_frequency, paired) result(shells)
    integer, intent(in), optional :: bins, window
    real(c_double), intent(in), optional, target :: max_frequency
    logical, intent(in), optional :: paired
    shells = c_shells(paired=is_set(paired))
    if (present(bins)) shells%bins = bins
    if (present(window)) shells%window = window
    if (present(max_frequency)) shells%max_frequency = c_loc(max_frequency)
  end function

  function text_of(characters) result(text)
    character(kind=c_char), intent(in) :: characters(*)
    character(:), allocatable :: text
    integer :: length
    length = 0
    do while (characters(length + 1) /= c_null_char)
      length = length + 1
    end do
    text = transfer(characters(:length), repeat(" ", length))
  end function

  ! Ends a call as ALLOCATE does: without `stat`, a failure stops the program.
  subroutine finish(status, stat, errmsg, field, operation)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(bigfft_field), intent(in), optional :: field
    type(bigfft_operation), intent(in), optional :: operation
    character(kind=c_char), pointer, contiguous :: characters(:)
    character(:), allocatable :: message

    if (present(stat)) stat = status
    if (status == bigfft_ok) return
    call c_f_pointer(c_error_message(), characters, [1])
    message = text_of(characters)
    if (present(operation)) then
      if (operation%mistake /= "") message = trim(operation%mistake)
    end if
    if (present(field)) then
      if (field%mistake /= "") message = trim(field%mistake)
    end if
    if (.not. present(stat)) error stop "bigfft: "//message
    if (present(errmsg)) errmsg = message
  end subroutine
end module
