# Inputs, right answers and memory for the tests and the benchmarks. Nothing here uses the library's internals.
add_library(bigfft_reference STATIC
  array.cpp block.cpp imaging.cpp random.cpp random_pipeline.cpp reference.cpp separable.cpp tensor.cpp)
target_include_directories(bigfft_reference PUBLIC ..)
target_link_libraries(bigfft_reference PUBLIC bigfft::bigfft fmt::fmt Threads::Threads)
target_compile_definitions(bigfft_reference PUBLIC BIGFFT_HAS_CPU_ENGINE=$<BOOL:${BIGFFT_FFTW}>)
target_compile_options(bigfft_reference PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2>")
if(BIGFFT_CUDA)
  target_sources(bigfft_reference PRIVATE gpu.cu)
  target_link_libraries(bigfft_reference PUBLIC CUDA::cudart)
  set_target_properties(bigfft_reference PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Shared)
else()
  target_sources(bigfft_reference PRIVATE no_gpu.cpp)
endif()
