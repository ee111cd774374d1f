file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../pictures/*.cpp)
list(FILTER sources EXCLUDE REGEX "/generate.cpp$")
add_library(bigfft_file_jobs STATIC ${sources})
target_link_libraries(bigfft_file_jobs PUBLIC bigfft_formats PRIVATE PNG::PNG)

bigfft_public_library(bigfft_files files ../api/commands.cpp ../api/files.cpp ../api/labels.cpp generate.cpp)
target_link_libraries(bigfft_files PUBLIC bigfft PRIVATE bigfft_file_jobs)
