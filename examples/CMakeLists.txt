add_subdirectory(cpp)
if(BIGFFT_MPI)
  add_subdirectory(mpi)
endif()
