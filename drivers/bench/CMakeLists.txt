add_library(bigfft_bench_common STATIC measure.cpp record.cpp session.cpp)
target_link_libraries(bigfft_bench_common PUBLIC bigfft_reference PRIVATE nlohmann_json::nlohmann_json)

add_executable(bigfft-bench
  array_bench.cpp array_cases.cpp in_core.cpp main.cpp)
target_link_libraries(bigfft-bench PRIVATE
  bigfft_bench_common ${FFTWF_THREADS} PkgConfig::FFTW)
if(BIGFFT_CUDA)
  target_compile_definitions(bigfft-bench PRIVATE BIGFFT_BENCH_CUFFT)
  target_link_libraries(bigfft-bench PRIVATE CUDA::cufft)
endif()
