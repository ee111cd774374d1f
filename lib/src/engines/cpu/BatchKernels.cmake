# The batch kernel is compiled once for each instruction set, and batched_lines.cpp chooses at run time.
function(bigfft_batch_kernel name vector_bytes flags)
  string(TOLOWER bigfft_batch_kernel_${name} target)
  add_library(${target} OBJECT engines/cpu/batch_kernel.cpp)
  target_include_directories(${target} PRIVATE . ../include)
  target_include_directories(${target} SYSTEM PRIVATE ${BIGFFT_LIBHIGHWAY_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_compile_definitions(${target} PRIVATE
    BIGFFT_VECTOR_BYTES=${vector_bytes} $<$<BOOL:${BIGFFT_HIGHWAY}>:BIGFFT_HIGHWAY> NDEBUG)
  # Without contraction a line gets the same bits whichever way its batch is loaded, and on every processor.
  target_compile_options(${target} PRIVATE -O2 -ffp-contract=off ${flags})
  if(BIGFFT_SANITIZE MATCHES address)
    # These two checks keep every vector in memory, which makes the compilation ten times as long.
    target_compile_options(${target} PRIVATE -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
  endif()
  target_sources(bigfft_internal PRIVATE $<TARGET_OBJECTS:${target}>)
  target_compile_definitions(bigfft_internal PRIVATE BIGFFT_${name})
endfunction()

set(avx2 -mavx2 -mfma -mbmi -mbmi2 -mf16c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  bigfft_batch_kernel(AVX2 32 "${avx2}")
  # Sanitizers find as much in one width as in two.
  if(BIGFFT_HIGHWAY AND NOT BIGFFT_SANITIZE)
    bigfft_batch_kernel(AVX512 64 "${avx2};-mavx512f;-mavx512vl;-mavx512dq;-mavx512bw;-mavx512cd")
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND BIGFFT_HIGHWAY)
  # Highway's NEON functions ask for the crypto extension, but those used here have none of its instructions.
  bigfft_batch_kernel(NEON 16 -march=armv8-a+crypto)
endif()
