#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

int run_catch(int argc, char** argv) { return Catch::Session().run(argc, argv); }
