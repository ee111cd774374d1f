# Install rules and the package files for CMake and pkg-config.
