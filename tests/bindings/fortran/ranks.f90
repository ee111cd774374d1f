program ranks
  use mpi
  use bigfft_mpi
  use checks
  implicit none
  real(dp) :: whole(nx, ny, nz)
  complex(dp) :: expected((nx + 1)/2, ny, nz)
  real(dp), allocatable :: mine(:, :, :), padded(:, :, :)
  complex(dp), allocatable :: half(:, :, :)
  type(bigfft_shell), allocatable :: shells(:)
  type(bigfft_context) :: context
  type(bigfft_plan) :: plan
  type(bigfft_field) :: field
  type(bigfft_mpi_layout) :: layout
  type(bigfft_box) :: box
  integer :: provided, comm, rank, count, ierror

  call mpi_init_thread(mpi_thread_funneled, provided, ierror)
  call mpi_comm_rank(mpi_comm_world, rank, ierror)
  call mpi_comm_split(mpi_comm_world, rank/2, 0, comm, ierror)
  call mpi_comm_rank(comm, rank, ierror)
  call mpi_comm_size(comm, count, ierror)

  ! Each rank holds part of the first axis, and gets part of the second.
  whole = wave(0)
  expected = peak()
  field = bigfft_field(shape(whole), bigfft_float64)
  layout%input = bigfft_box([rank*nx/count + 1, 1, 1], [(rank + 1)*nx/count, ny, nz])
  layout%transposed = .true.
  mine = whole(layout%input%first(1):layout%input%last(1), :, :)

  call bigfft_mpi_context_create(context, comm)
  call bigfft_mpi_plan_transform(plan, context, comm, field, norm=bigfft_norm_forward, layout=layout)
  call bigfft_plan_boxes(plan, output=box)
  call check(all(box%last - box%first + 1 == [(nx + 1)/2, ny/count, nz]), "transposed slabs")
  allocate (half(box%last(1), box%first(2):box%last(2), nz))
  call bigfft_execute(plan, mine, half)
  call check(all(abs(half - expected(:, box%first(2):box%last(2), :)) < 1e-14_dp), "the spectrum")

  call bigfft_execute(plan, mine, half(:, :, :nz - merge(1, 0, rank == 0)), stat=stat, errmsg=errmsg)
  call check(index(errmsg, "null") == 0, "the message is in Fortran's terms on every rank")
  call check_refused("output")
  call bigfft_plan_destroy(plan)

  ! FFTW-MPI's layout, with all planes on one rank. The other's boxes are empty, each in its own way.
  box = bigfft_box([1, 1, 1 + rank*(nz + 2)], [nx, ny, nz])
  allocate (padded(nx + 1, ny, box%first(3):nz))
  padded(:nx, :, :) = whole(:, :, box%first(3):)
  call bigfft_mpi_plan_transform(plan, context, comm, field, norm=bigfft_norm_forward, in_place=.true., layout= &
                                 bigfft_mpi_layout(box, bigfft_box([1, 1 + rank*ny, 1], [(nx + 1)/2, ny, nz])))
  call bigfft_execute_in_place(plan, padded)
  call check(all(abs(cmplx(padded(1::2, :, :), padded(2::2, :, :), dp) - expected(:, :, box%first(3):)) < 1e-14_dp), &
             "padded rows")
  call bigfft_plan_destroy(plan)

  call bigfft_mpi_pencil(box, [10, 12, 9], 3, 6)
  call check(all(box%first == [1, 7, 4] .and. box%last == [10, 12, 6]), "a pencil")
  call bigfft_mpi_pencil(box, [10, 12, 9], 3, 6, axis=3, rows=1)
  call check(all(box%first == [7, 1, 1] .and. box%last == [8, 12, 9]), "a pencil along the last axis")
  call bigfft_mpi_pencil(box, [10, 12, 9], 3, 6, axis=4, stat=stat, errmsg=errmsg)
  call check_refused("axis 4")

  call bigfft_mpi_plan_spectrum(plan, context, comm, field, 10, layout)
  call bigfft_execute_spectrum(plan, mine, shells)
  call check(abs(shells(10)%total - 0.5_dp) < 1e-12_dp, "the wave's shell")
  call bigfft_plan_destroy(plan)

  call test_two_inputs()
  call test_a_pipeline()

  if (rank == 0) layout%input = bigfft_box([1], [nx])
  call bigfft_mpi_plan_transform(plan, context, comm, field, layout=layout, stat=stat, errmsg=errmsg)
  call check_refused("box")
  call bigfft_mpi_plan_transform(plan, context, mpi_comm_null, field, stat=stat, errmsg=errmsg)
  call check_refused("MPI_COMM_NULL")

  call bigfft_context_destroy(context)
  call mpi_finalize(ierror)

contains

  subroutine test_two_inputs()
    type(bigfft_pair), allocatable :: pairs(:)
    real(dp) :: spot(nx, ny, nz), moved(nx, ny, nz)
    real(dp), allocatable :: first(:, :, :), second(:, :, :), result(:, :, :)
    integer, allocatable :: shift(:)
    type(bigfft_report) :: estimated

    call bigfft_mpi_plan_spectrum(plan, context, comm, field, 10, layout, max_frequency=1.0_dp, paired=.true.)
    call bigfft_execute_spectrum_pair(plan, mine, -mine, shells, pairs)
    call check(abs(shells(5)%total - 0.5_dp) < 1e-12_dp .and. all(abs(pairs%cross + shells%total) < 1e-12_dp), &
               "a cross-spectrum up to twice Nyquist")
    call bigfft_plan_destroy(plan)

    spot = 0
    spot(2, 3, 4) = 1
    moved = cshift(spot, 2, 3)
    call bigfft_mpi_estimate_operation(estimated, comm, field, bigfft_correlation())
    call check(estimated%ranks == count .and. estimated%passes > 0, "an estimate across ranks")
    call bigfft_mpi_plan_correlation(plan, context, comm, field, phase=.true.)
    call bigfft_plan_boxes(plan, input=box)
    allocate (first, source=spot(:, :, box%first(3):box%last(3)))
    allocate (second, source=moved(:, :, box%first(3):box%last(3)))
    allocate (result, mold=first)
    call bigfft_execute_correlation(plan, first, second, result, shift)
    call check(all(shift == [0, 0, 2]), "the shift, on every rank")
    call bigfft_plan_destroy(plan)
  end subroutine

  subroutine test_a_pipeline()
    type(bigfft_pipeline) :: steps
    type(bigfft_pipeline_array) :: given, modes, scaled(1)
    type(bigfft_box) :: boxes(1)
    real(dp), allocatable, target :: u(:, :, :)
    complex(dp), allocatable, target :: v(:, :, :)

    call bigfft_pipeline_create(steps, field)
    call bigfft_pipeline_input(steps, given)
    call bigfft_pipeline_forward(steps, given, modes)
    call bigfft_pipeline_map(steps, scale_by_each_k, [modes], scaled)
    call bigfft_pipeline_output(steps, scaled(1))
    call bigfft_mpi_plan_pipeline(plan, context, comm, steps, bigfft_mpi_pipeline_layout(layout%input, transposed=.true.))
    call bigfft_pipeline_destroy(steps)
    call bigfft_pipeline_boxes(plan, outputs=boxes)
    allocate (u, source=mine)
    allocate (v((nx + 1)/2, boxes(1)%first(2):boxes(1)%last(2), nz))
    call bigfft_execute_pipeline(plan, [bigfft_argument(u)], [bigfft_argument(v)])
    call check(all(abs(v/(nx*ny*nz) - 2*expected(:, lbound(v, 2):ubound(v, 2), :)) < 1e-14_dp), "a pipeline")
    call bigfft_execute_pipeline(plan, [bigfft_argument(u)], [bigfft_argument(v(:, :, 1 + merge(1, 0, rank == 0):))], &
                                 stat=stat, errmsg=errmsg)
    call check(index(errmsg, "null") == 0, "a pipeline's message is in Fortran's terms on every rank")
    call check_refused("output")
    call bigfft_plan_destroy(plan)
  end subroutine
end program
