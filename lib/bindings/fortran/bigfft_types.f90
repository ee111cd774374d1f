! Options, fields and arrays, and their passage from Fortran's order and counting to C's. Not for users.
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
    enumerator :: bigfft_dft = 0, bigfft_dct1, bigfft_dct2, bigfft_dct3, bigfft_dct4
    enumerator :: bigfft_dst1, bigfft_dst2, bigfft_dst3, bigfft_dst4
  end enum

  integer(c_int64_t), parameter :: bigfft_kib = 1024, bigfft_mib = bigfft_kib**2, bigfft_gib = bigfft_kib**3
  real(c_double), parameter :: largest_exact = 2.0_c_double**53, longest_axis = huge(1)
  integer, parameter :: longest_path = 4096, longest_list = 256
  integer, parameter :: options_text_length = longest_list + longest_path + 2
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
    character(longest_path) :: scratch = ""  ! A folder. With it, a job that does not fit goes through disk.
    character(longest_list) :: gpus = ""  ! In place of gpu: several that share each job, as "0,1" or "all".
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

  ! Holds its lists in C's order. With a `mistake`, C gets one that it refuses, on every rank.
  type :: bigfft_field
    private
    integer(c_int) :: type = 0
    integer(c_int64_t), allocatable :: shape(:), strides(:)
    integer(c_int), allocatable :: axes(:), kinds(:)
    integer(c_int64_t), allocatable :: modes(:)
    real(c_double), allocatable :: spacing(:)
    logical(c_bool) :: on_device = .false.
    character(80) :: mistake = "the field was not made by bigfft_field"
  end type

  ! Refers to an array, so that a list can hold arrays of different types.
  type :: bigfft_argument
    type(c_tile) :: plain
  end type

  interface bigfft_field
    module procedure bigfft_new_field
  end interface

  ! As a pointer, the array cannot be an expression or lack the TARGET attribute.
  interface bigfft_argument
    module procedure bigfft_argument_r4, bigfft_argument_r8, bigfft_argument_c4, bigfft_argument_c8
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

  character(80) function mistake_of(field)
    type(bigfft_field), intent(in) :: field
    mistake_of = field%mistake
  end function

  type(bigfft_argument) function bigfft_argument_r4(array) result(argument)
    real(c_float), pointer, intent(in) :: array(..)
    argument = argument_of(array)
  end function

  type(bigfft_argument) function bigfft_argument_r8(array) result(argument)
    real(c_double), pointer, intent(in) :: array(..)
    argument = argument_of(array)
  end function

  type(bigfft_argument) function bigfft_argument_c4(array) result(argument)
    complex(c_float_complex), pointer, intent(in) :: array(..)
    argument = argument_of(array)
  end function

  type(bigfft_argument) function bigfft_argument_c8(array) result(argument)
    complex(c_double_complex), pointer, intent(in) :: array(..)
    argument = argument_of(array)
  end function

  type(bigfft_argument) function argument_of(array) result(argument)
    type(*), intent(in), target :: array(..)
    argument%plain%data = c_describe(array, argument%plain%array)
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
  type(c_options) function options_to_c(options, texts) result(plain)
    type(bigfft_options), intent(in), optional, target :: options
    character(options_text_length), intent(out), target :: texts
    plain = c_options()
    if (.not. present(options)) return
    plain = c_options(options%backend, c_null_ptr, options%threads, options%device_memory, options%host_memory)
    if (options%gpu /= -1) plain%gpu = c_loc(options%gpu)
    texts = trim(options%gpus)//c_null_char
    texts(longest_list + 2:) = trim(options%scratch)//c_null_char
    plain%gpus = c_loc(texts)
    plain%scratch = c_loc(texts(longest_list + 2:longest_list + 2))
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

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer, contiguous :: characters(:)
    call c_f_pointer(address, characters, [1])
    text = text_of(characters)
  end function

  integer(c_int) function refusal(message)
    character(*), intent(in) :: message
    refusal = c_set_error(bigfft_invalid_argument, message//c_null_char, 0_c_int64_t)
  end function

  ! Ends a call as ALLOCATE does: without `stat`, a failure stops the program. A `mistake` replaces C's message.
  subroutine finish(status, stat, errmsg, mistake)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(*), intent(in), optional :: mistake
    character(:), allocatable :: message

    if (present(stat)) stat = status
    if (status == bigfft_ok) return
    message = text_at(c_error_message())
    if (present(mistake)) then
      if (mistake /= "") message = trim(mistake)
    end if
    if (.not. present(stat)) error stop "bigfft: "//message
    if (present(errmsg)) errmsg = message
  end subroutine
end module
