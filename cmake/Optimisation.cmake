# What keeps a release build short.

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC collects its garbage from 128 MiB on, which takes a twentieth of a large unit's time.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=1048576>")
endif()

# A release compiles the target with -O<level>, which takes less time than -O3. The level "2" suits code that has no
# loop over an array's values, and "g" code that runs once in a job.
function(bigfft_optimise target level)
  if(NOT BIGFFT_SANITIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O${level}>)
  endif()
endfunction()

# Usage: bigfft_optimise_part(TARGET LEVEL REGEX EXCEPT REGEX), once the target has its sources and settings.
# The same, for the matching sources. In a unity build they are one unit and the rest another, so that each
# template is instantiated as seldom as can be.
function(bigfft_optimise_part target level regex)
  cmake_parse_arguments(PARSE_ARGV 3 given "" EXCEPT "")
  get_target_property(sources ${target} SOURCES)
  set(chosen ${sources})
  list(FILTER chosen INCLUDE REGEX "(${regex})\\.cpp$")
  list(FILTER chosen EXCLUDE REGEX "(^|/)(${given_EXCEPT})\\.cpp$")
  list(REMOVE_ITEM sources ${chosen})

  set(part ${target}_O${level})
  add_library(${part} OBJECT ${chosen})
  foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
    get_property(value TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${part} PROPERTY ${property} "${value}")
  endforeach()
  bigfft_optimise(${part} ${level})
  # The linker keeps the first copy of a template, so name the better level last.
  set_property(TARGET ${target} PROPERTY SOURCES $<TARGET_OBJECTS:${part}> ${sources})
  set_target_properties(${target} ${part} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()
