file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bigfft-test-expr ${sources})
target_link_libraries(bigfft-test-expr PRIVATE bigfft_catch bigfft_internal ${CMAKE_DL_LIBS})
if(BIGFFT_CUDA)
  target_link_libraries(bigfft-test-expr PRIVATE CUDA::cudart_static)
endif()
if(BIGFFT_SANITIZE)  # They check calls against the type information of public classes.
  target_link_libraries(bigfft-test-expr PRIVATE bigfft::bigfft)
endif()
target_compile_definitions(bigfft-test-expr PRIVATE
  BIGFFT_HAS_CPU_ENGINE=$<BOOL:${BIGFFT_FFTW}> BIGFFT_HAS_CUDA=$<BOOL:${BIGFFT_CUDA}>)
set_source_files_properties(line_emulation.cpp PROPERTIES
  COMPILE_DEFINITIONS BIGFFT_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
add_test(NAME expr COMMAND bigfft-test-expr "~[gpu]~[mistakes]")
add_test(NAME expr.mistakes COMMAND bigfft-test-expr "[mistakes]")
add_test(NAME expr.gpu COMMAND bigfft-test-expr "[gpu]")
set_tests_properties(expr.gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "SKIPPED: ")
