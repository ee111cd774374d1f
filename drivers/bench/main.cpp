#include <algorithm>
#include <iostream>

#include "cases.hpp"
#include "child.hpp"

int main(int argc, char** argv) {
  using namespace bigfft::bench;
  try {
    if (argc > 1 && argv[1] == child_flag) {
      serve_as_child({argv + 2, argv + argc});
      return 0;
    }
    const Settings settings = parse_settings(argc, argv);
    ArrayBench arrays(settings);
    std::vector<Case> cases = array_cases(settings, arrays);
    std::ranges::copy(shape_cases(settings, arrays), std::back_inserter(cases));
    std::ranges::copy(pipeline_cases(settings, arrays), std::back_inserter(cases));
    std::ranges::copy(program_cases(settings, arrays), std::back_inserter(cases));
    std::ranges::copy(solver_cases(settings, arrays), std::back_inserter(cases));
    std::ranges::copy(imaging_cases(settings, arrays), std::back_inserter(cases));
#ifdef BIGFFT_BENCH_CUFFT
    std::ranges::copy(card_cases(settings, arrays), std::back_inserter(cases));
#endif
    std::ranges::copy(deconvolution_cases(settings, arrays), std::back_inserter(cases));
    for (Case& each : file_cases(settings)) {
      // Arrays left from other cases would take memory from the page cache and the child's default budget.
      each.run = [&arrays, run = each.run] {
        arrays.release_arrays();
        return run();
      };
      cases.push_back(each);
    }
    return run_selected(settings, cases, settings.backend == bigfft::Backend::cuda ? "gpu" : "cpu-two-cores");
  } catch (const std::exception& failure) {
    std::cerr << "bigfft-bench: " << failure.what() << '\n';
    return dynamic_cast<const bigfft::InvalidArgument*>(&failure) != nullptr ? 2 : 1;
  }
}
