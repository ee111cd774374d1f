find_package(Catch2 REQUIRED)

# Test code compiles several times faster this way, and the time of a test goes to the library.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O1>")
# These two find the library's faults without instrumenting the tests. The thread sanitizer must see every atomic.
if(BIGFFT_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fno-sanitize=address,undefined>")
endif()

# A test program with a main() of its own still links this: the linker then leaves main.cpp out.
add_library(bigfft_catch STATIC support/catch.cpp support/main.cpp)
set_target_properties(bigfft_catch PROPERTIES UNITY_BUILD OFF)
target_include_directories(bigfft_catch PUBLIC .)
target_link_libraries(bigfft_catch PUBLIC Catch2::Catch2)
target_compile_options(bigfft_catch PRIVATE -O0 -fno-sanitize=all)

add_subdirectory(support)
add_subdirectory(internal)
add_subdirectory(library)
add_subdirectory(bindings)
if(NOT BIGFFT_SANITIZE)
  add_subdirectory(install)
endif()
if(BIGFFT_FILES)
  add_subdirectory(files)
endif()
if(BIGFFT_FILES AND BIGFFT_PROGRAMS)
  add_subdirectory(command)
endif()
if(BIGFFT_MPI)
  add_subdirectory(mpi)
endif()
