add_subdirectory(src)
add_subdirectory(bindings)
