// Steps the Schroedinger equation in a harmonic trap by operator splitting, with each rank holding a slab. A
// displaced ground state swings through the trap like a classical particle, which gives the check.
//
//     mpirun -n 4 wave_packet
#include <bigfft/mpi.hpp>
#include <cmath>
#include <iostream>
#include <numbers>

namespace {

using bigfft::Index;
using Complex = std::complex<double>;

constexpr Index n = 32;
constexpr double side = 14;
constexpr double displacement = 1.5;
constexpr double time_step = 0.05;
constexpr int steps = 40;

double position(Index at) { return side * at / n - side / 2; }
double wavenumber(Index at) { return 2 * std::numbers::pi * (at < n / 2 ? at : at - n) / side; }

/// Calls visit(value, x, y, z) for each value of this rank's box, with `coordinate` of its global indices.
template <class Visit>
void for_each(std::vector<Complex>& values, const bigfft::Box& box, double (*coordinate)(Index),
              Visit visit) {
  auto value = values.begin();
  for (Index i = box.begin[0]; i < box.end[0]; ++i) {
    for (Index j = box.begin[1]; j < box.end[1]; ++j) {
      for (Index k = box.begin[2]; k < box.end[2]; ++k)
        visit(*value++, coordinate(i), coordinate(j), coordinate(k));
    }
  }
}

/// The potential and the kinetic energy are both half of a squared length.
auto rotate_for(double time) {
  return [time](Complex& value, double x, double y, double z) {
    value *= std::polar(1.0, -time * (x * x + y * y + z * z) / 2);
  };
}

/// Returns the packet's mean position along the first axis at the end.
double simulate(MPI_Comm ranks) {
  bigfft::Context context(bigfft::mpi::share_node(ranks));
  const bigfft::Problem problem{.shape = {n, n, n}, .type = bigfft::Type::complex128};
  // The product works on any box, so the spectrum stays transposed, which saves an exchange each way.
  const bigfft::mpi::Plan forward(context, ranks, problem, {.transposed = true});
  const bigfft::mpi::Plan inverse(context, ranks, problem.inverted(), {.transposed = true});
  const bigfft::Box& slab = forward.input_box();
  std::vector<Complex> psi(slab.size());
  std::vector<Complex> spectrum(forward.output_box().size());

  for_each(psi, slab, position, [](Complex& value, double x, double y, double z) {
    value = std::exp(-(std::pow(x - displacement, 2) + y * y + z * z) / 2) / std::pow(std::numbers::pi, 0.75);
  });
  for (int step = 0; step < steps; ++step) {
    for_each(psi, slab, position, rotate_for(time_step / 2));
    forward.execute(psi.data(), spectrum.data());
    for_each(spectrum, forward.output_box(), wavenumber, rotate_for(time_step));
    inverse.execute(spectrum.data(), psi.data());
    for_each(psi, slab, position, rotate_for(time_step / 2));
  }

  double mean = 0;
  for_each(psi, slab, position, [&](Complex value, double x, double, double) {
    mean += x * std::norm(value) * std::pow(side / n, 3);
  });
  MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_SUM, ranks);
  return mean;
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  bool right = false;
  try {
    const double mean = simulate(MPI_COMM_WORLD);
    const double exact = displacement * std::cos(steps * time_step);
    if (rank == 0) std::cout << "the packet is at " << mean << ", and theory says " << exact << '\n';
    right = std::abs(mean - exact) < 1e-3;
  } catch (const bigfft::Error& error) {
    // Every rank gets the same exception, so all of them reach MPI_Finalize.
    if (rank == 0) std::cerr << error.what() << '\n';
  }
  MPI_Finalize();
  return right ? 0 : 1;
}
