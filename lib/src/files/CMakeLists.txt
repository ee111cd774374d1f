add_library(bigfft_file_jobs STATIC
  checkpoint.cpp
  describe.cpp
  destination.cpp
  file_plan.cpp
  output_lock.cpp
  overflow.cpp
  preview.cpp
  request.cpp
  request_axes.cpp
  request_imaging.cpp
  request_input.cpp
  request_kinds.cpp
  request_metadata.cpp
  request_options.cpp
  request_output.cpp
  room.cpp
  run.cpp
  run_files.cpp
  shared_pages.cpp
  spectrum_formats.cpp
  start_up.cpp
  verify.cpp)
target_link_libraries(bigfft_file_jobs PUBLIC bigfft_formats PRIVATE PNG::PNG)

bigfft_public_library(bigfft_files files ../api/files.cpp generate.cpp)
target_link_libraries(bigfft_files PUBLIC bigfft PRIVATE bigfft_file_jobs)
