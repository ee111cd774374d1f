add_library(bigfft_ranks STATIC distributed_plan.cpp exchange.cpp mpi_team.cpp neighbours.cpp post.cpp)
target_link_libraries(bigfft_ranks PUBLIC bigfft_internal MPI::MPI_CXX)

bigfft_public_library(bigfft_mpi mpi ../api/mpi.cpp)
target_link_libraries(bigfft_mpi PUBLIC bigfft MPI::MPI_CXX PRIVATE bigfft_ranks)
if(BIGFFT_FILES)
  target_sources(bigfft_mpi PRIVATE ../api/mpi_files.cpp)
  target_link_libraries(bigfft_mpi PUBLIC bigfft_files PRIVATE bigfft_file_jobs)
endif()
