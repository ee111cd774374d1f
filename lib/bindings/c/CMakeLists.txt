# Each part of the C interface goes into the shared library whose C++ calls it wraps.
add_library(bigfft_c_support STATIC barrier.cpp convert.cpp program.cpp task.cpp)
target_link_libraries(bigfft_c_support PRIVATE bigfft_internal)
bigfft_optimise(bigfft_c_support g)

target_sources(bigfft PRIVATE core.cpp pipeline.cpp shorthands.cpp)
target_link_libraries(bigfft PRIVATE bigfft_c_support)

if(BIGFFT_FILES)
  target_sources(bigfft_c_support PRIVATE command.cpp)
  # An object of its own, which the core library does not take.
  set_source_files_properties(command.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(bigfft_files PRIVATE files.cpp shorthands.cpp)
  target_link_libraries(bigfft_files PRIVATE bigfft_c_support)
endif()

if(BIGFFT_MPI)
  target_sources(bigfft_mpi PRIVATE mpi.cpp shorthands.cpp)
  target_compile_definitions(bigfft_mpi PRIVATE $<$<BOOL:${BIGFFT_FILES}>:BIGFFT_FILES>)
  target_link_libraries(bigfft_mpi PRIVATE bigfft_c_support)
endif()
