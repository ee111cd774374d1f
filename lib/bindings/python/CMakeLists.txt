find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are built in this directory, and are not ours to warn about.
get_directory_property(project_options COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(bigfft_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN bigfft
  native/calls.cpp native/convert.cpp native/module.cpp native/plans.cpp native/recycling.cpp native/tasks.cpp)
target_compile_options(bigfft_python PRIVATE ${project_options})
target_include_directories(bigfft_python PRIVATE ../../src)
target_link_libraries(bigfft_python PRIVATE bigfft)
set(modules bigfft_python)
if(BIGFFT_FILES)
  target_sources(bigfft_python PRIVATE native/files.cpp native/labels.cpp)
  target_compile_definitions(bigfft_python PRIVATE BIGFFT_FILES)
  target_link_libraries(bigfft_python PRIVATE bigfft_files)
endif()

if(BIGFFT_MPI)
  Python_add_library(bigfft_python_mpi MODULE WITH_SOABI native/mpi_module.cpp)
  set_target_properties(bigfft_python_mpi PROPERTIES OUTPUT_NAME _native_mpi)
  target_compile_options(bigfft_python_mpi PRIVATE ${project_options})
  target_link_libraries(bigfft_python_mpi PRIVATE bigfft_mpi)
  list(APPEND modules bigfft_python_mpi)
endif()

# The package can be imported from the build tree's python folder.
set(package "${PROJECT_BINARY_DIR}/python/bigfft")
set_target_properties(bigfft_python PROPERTIES OUTPUT_NAME _native)
set_target_properties(${modules} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/bigfft" bigfft/*.py bigfft/*.pyi)
foreach(source IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/bigfft/${source}" "${package}/${source}" SYMBOLIC)
endforeach()

# The functions and plans of each operation are written from the library's descriptions.
set(generator "${CMAKE_CURRENT_SOURCE_DIR}/generate.py")
set(generated _functions.py _planners.py _rank_plans.py _file_functions.py)
list(TRANSFORM generated PREPEND "${package}/")
set_target_properties(bigfft_python PROPERTIES LINK_DEPENDS
  "${generator};${CMAKE_CURRENT_SOURCE_DIR}/bigfft/_catalogue.py;${CMAKE_CURRENT_SOURCE_DIR}/bigfft/_spellings.py")
add_custom_command(TARGET bigfft_python POST_BUILD
  COMMAND Python::Interpreter "${generator}" "${package}" BYPRODUCTS ${generated} VERBATIM)

if(SKBUILD)
  install(FILES ${generated} DESTINATION bigfft)
endif()
