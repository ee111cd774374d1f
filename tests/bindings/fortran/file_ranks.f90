program file_ranks
  use mpi
  use bigfft_files
  use bigfft_mpi_files
  use checks
  implicit none
  type(bigfft_operation) :: job
  type(bigfft_report) :: report
  type(bigfft_result), allocatable :: alone(:), shared(:)
  integer :: provided, rank, count, ierror

  call mpi_init_thread(mpi_thread_funneled, provided, ierror)
  call mpi_comm_rank(mpi_comm_world, rank, ierror)
  call mpi_comm_size(mpi_comm_world, count, ierror)

  job = bigfft_operation("generate")
  call bigfft_set(job, "out", "fortran ranks.h5")
  call bigfft_set(job, "dims", "24^3")
  call bigfft_set(job, "force")
  if (rank == 0) call bigfft_run(job)

  job = bigfft_operation("spectrum")
  call bigfft_set(job, "in", "fortran ranks.h5")
  call bigfft_set(job, "force")
  call bigfft_mpi_run(mpi_comm_world, job, report, shared)
  call check(report%ranks == count .and. size(bigfft_values(shared, "total")) == 13, "every rank gets the results")
  if (rank == 0) then
    call bigfft_run(job, results=alone)
    call check(all(abs(bigfft_values(shared, "total") - bigfft_values(alone, "total")) < 1e-5_dp), "as in one process")
  end if

  if (rank == 1) call bigfft_set(job, "bins", "many")
  call bigfft_mpi_run(mpi_comm_world, job, stat=stat, errmsg=errmsg)
  call check_refused("many")
  call mpi_finalize(ierror)
end program
