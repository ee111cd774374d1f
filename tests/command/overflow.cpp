#include "files/overflow.hpp"

#include <random>

#include <bigfft/errors.hpp>

#include "sandbox.hpp"
#include "stores/memory_store.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using namespace bigfft::test;

TEST_CASE("a result that overflows is refused, in every operation") {
  const Sandbox box;
  const bool single = GENERATE(true, false);
  Dataset field{{48, 40, 50}, single ? Type::float32 : Type::float64};
  std::mt19937_64 random(1);
  for (Index i = 0; i < product(field.shape); ++i)
    field.values.emplace_back((single ? 3e38 : 1.7e308) * (random() % 4 == 0 ? -1 : 1));
  box.save("in.h5", field);
  for (const std::string job :
       {"", "--verify --preview p.png", "--host-memory 256K", "--axes 0", "filter --highpass 0.05", "poisson",
        "convolve --kernel in.h5", "spectrum --plot p.svg", "spectrum --host-memory 256K"}) {
    CAPTURE(single, job);
    const Finished finished = box.run("bigfft " + job + " --in in.h5 --out out --report r.json");
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, Says(single ? "use --precision double" : "even with --precision double"));
    CHECK(box.files() == std::set<std::string>{"in.h5"});
  }
  if (single) box.must("bigfft --in in.h5 --precision double --verify");
}

TEST_CASE("one value that is not finite is found in any place, and the largest number passes") {
  const Type type = GENERATE(Type::float32, Type::float64, Type::complex64, Type::complex128);
  with_precision(type, [&]<class Real>(Real) {
    using Limits = std::numeric_limits<Real>;
    const Index parts = is_complex(type) ? 2 : 1;
    std::vector<Real> values(2 * 76 * parts, -Limits::max());
    const View array = dense_view(reinterpret_cast<std::byte*>(values.data()), type, box_of({2, 76}));
    MemoryStore store(Pieces{array});
    Job job;
    job.input({{1}, type});
    FiniteSink sink(store, overflow_text(job));
    const Pieces all_but_last_column{array.part(box_of({2, 75}))};
    for (Index i = 0; i < std::ssize(values); ++i) {
      values[i] = i % 3 == 0 ? Limits::quiet_NaN() : i % 3 == 1 ? Limits::infinity() : -Limits::infinity();
      if (i / parts % 76 == 75) {
        CHECK_NOTHROW(sink.write(all_but_last_column));
      } else {
        CHECK_THROWS_AS(sink.write(all_but_last_column), InvalidArgument);
      }
      values[i] = Limits::max();
    }
  });
}
