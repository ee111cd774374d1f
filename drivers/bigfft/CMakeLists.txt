find_package(Boost REQUIRED CONFIG COMPONENTS program_options)

# The parts that the tests also call directly.
add_library(bigfft_command_text STATIC console.cpp)
target_include_directories(bigfft_command_text PUBLIC . "${PROJECT_SOURCE_DIR}/lib/include")
target_link_libraries(bigfft_command_text PUBLIC fmt::fmt)

add_executable(bigfft_command help.cpp info.cpp invocation.cpp main.cpp options.cpp plan.cpp ranks.cpp report.cpp)
set_target_properties(bigfft_command PROPERTIES OUTPUT_NAME bigfft)
bigfft_optimise(bigfft_command g)
target_link_libraries(bigfft_command PRIVATE
  bigfft_command_text bigfft::files Boost::program_options nlohmann_json::nlohmann_json)
if(BIGFFT_MPI)
  target_link_libraries(bigfft_command PRIVATE bigfft::mpi)
  target_compile_definitions(bigfft_command PRIVATE BIGFFT_WITH_MPI)
endif()
