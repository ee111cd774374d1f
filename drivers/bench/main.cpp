#include <iostream>

#include "cases.hpp"

int main(int argc, char** argv) {
  using namespace bigfft::bench;
  try {
    const Settings settings = parse_settings(argc, argv);
    ArrayBench arrays(settings);
    std::vector<Case> cases = array_cases(settings, arrays);
    return run_session(settings, cases, settings.backend == bigfft::Backend::cuda ? "gpu" : "cpu-two-cores");
  } catch (const std::exception& failure) {
    std::cerr << "bigfft-bench: " << failure.what() << '\n';
    return dynamic_cast<const bigfft::InvalidArgument*>(&failure) != nullptr ? 2 : 1;
  }
}
