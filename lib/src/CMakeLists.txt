file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  support/*.cpp geometry/*.cpp expr/*.cpp expr/cuda/kernel*.cpp job/*.cpp operations/*.cpp
  operations/*/*.cpp engines/cuda/lines/*.cpp engines/cuda/lowering/*.cpp
  schedule/*.cpp stores/*.cpp execution/*.cpp)
add_library(bigfft_internal STATIC ${sources}
  engines/engine.cpp engines/cuda/fft_shape.cpp engines/cuda/layout.cpp)
target_include_directories(bigfft_internal PUBLIC . ../include)
target_link_libraries(bigfft_internal PUBLIC fmt::fmt Threads::Threads)
# These loops are vectorised only if they need set neither errno nor a flag.
set_source_files_properties(expr/block_loops.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-math-errno;-fno-trapping-math;-ffp-contract=off" SKIP_UNITY_BUILD_INCLUSION ON)

if(BIGFFT_FFTW)
  target_sources(bigfft_internal PRIVATE
    engines/cpu/batched_lines.cpp
    engines/cpu/cpu_engine.cpp
    engines/cpu/cpu_program.cpp
    engines/cpu/gathered_lines.cpp
    engines/cpu/lane_layout.cpp
    engines/cpu/line_transform.cpp
    engines/cpu/trig_transform.cpp)
  target_link_libraries(bigfft_internal PRIVATE ${BIGFFT_FFTW3_THREADS} ${BIGFFT_FFTW3F_THREADS} PkgConfig::BIGFFT_FFTW3)
else()
  target_sources(bigfft_internal PRIVATE engines/no_fftw.cpp)
endif()

if(BIGFFT_CUDA)
  target_sources(bigfft_internal PRIVATE
    engines/cuda/card_launcher.cpp
    engines/cuda/cuda_engine.cpp
    engines/cuda/cuda_program.cpp
    engines/cuda/cufft_library.cpp
    engines/cuda/fft_plans.cpp
    engines/cuda/kernels.cu
    engines/cuda/link.cpp
    engines/cuda/runtime.cpp
    engines/cuda/tile_kernels.cpp
    expr/cuda/nvrtc.cpp)
  target_compile_options(bigfft_internal PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--pre-include=${CMAKE_CURRENT_SOURCE_DIR}/engines/cuda/old_cards.cuh>")
  target_link_libraries(bigfft_internal PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  # cuFFT and NVRTC are loaded at their first use.
  get_filename_component(cuda_libraries "${CUDA_cufft_LIBRARY}" DIRECTORY)
  target_link_options(bigfft_internal INTERFACE "LINKER:-rpath,${cuda_libraries}")
else()
  target_sources(bigfft_internal PRIVATE engines/no_cuda.cpp)
endif()

# Recipes, parsers, messages, and what writes CUDA source. PSFs are prepared on the host, value by value.
set(psf_loops psf|pedestal|hot_pixels)
bigfft_optimise_part(bigfft_internal g
  "operations/.*|expr/(parser|tokens|cuda/.*)|cuda/lines/.*|schedule/(refusal|report)"
  EXCEPT "${psf_loops}|task|block_shape|card_lines|kernel")
# The planner and the executor. What is left works on values.
bigfft_optimise_part(bigfft_internal 2 ".*"
  EXCEPT "${psf_loops}|cpu/[^/]*|copy|interpreter|block_loops|reduction|resources")

if(BIGFFT_FFTW)
  include(engines/cpu/BatchKernels.cmake)
endif()
# Elsewhere a GPU may reach host memory as fast as the cores do, and would only wait for them.
if(BIGFFT_FFTW AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_definitions(bigfft_internal PRIVATE BIGFFT_CORES_HELP_GPUS)
endif()

bigfft_public_library(bigfft bigfft api/context.cpp api/helpers.cpp api/operation.cpp api/pipeline.cpp
  api/pipeline_formula.cpp api/problem.cpp api/program_axes.cpp)
target_link_libraries(bigfft PRIVATE bigfft_internal)
bigfft_optimise(bigfft 2)
target_compile_definitions(bigfft PRIVATE BIGFFT_VERSION="${PROJECT_VERSION}")

if(BIGFFT_FILES)
  add_subdirectory(files)
endif()
if(BIGFFT_MPI)
  add_subdirectory(mpi)
endif()
