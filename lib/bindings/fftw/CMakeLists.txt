# libbigfft_fftw has FFTW's names, and stands between a program and FFTW.
add_library(bigfft_fftw SHARED entry_points.cpp request.cpp server.cpp settings.cpp)
add_library(bigfft::fftw ALIAS bigfft_fftw)
set_target_properties(bigfft_fftw PROPERTIES EXPORT_NAME fftw VERSION ${PROJECT_VERSION} SOVERSION 3)
target_include_directories(bigfft_fftw PRIVATE ${BIGFFT_FFTW3_INCLUDE_DIRS})
target_link_libraries(bigfft_fftw PRIVATE bigfft bigfft_internal ${CMAKE_DL_LIBS})
target_link_options(bigfft_fftw PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
