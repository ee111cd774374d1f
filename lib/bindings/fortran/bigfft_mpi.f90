! Plans spread over MPI ranks. These calls are collective, as is executing their plans with the module bigfft.
! `comm` is an integer handle: with mpi_f08, pass comm%mpi_val.
module bigfft_mpi
  use bigfft_mpi_plans
  use bigfft_mpi_shorthands
  implicit none
end module
