#include "ranks.hpp"

#include <algorithm>
#include <utility>

int run_catch(int argc, char** argv);

namespace bigfft::test {
namespace {

Index largest_message = 0;
Index reductions = 0;

void note_message(int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  largest_message = std::max(largest_message, Index{count} * size);
}

}  // namespace

Ranks::Ranks(MPI_Comm of) : communicator(of) {
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
}

Index Ranks::largest(Index value) const {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, communicator);
  return value;
}

bool Ranks::agree_on(const std::string& text) const {
  const auto hash = static_cast<Index>(std::hash<std::string>{}(text) >> 1);
  return largest(hash) == -largest(-hash);
}

Box Ranks::random_box(Random& random, const Shape& shape) const {
  std::vector<int> axes = random.permutation(shape.size());
  axes.resize(random.between(1, std::ssize(axes)));
  std::vector<Box> boxes{whole(shape)};
  while (std::ssize(boxes) < size) {
    Box& first = boxes[random.between(0, std::ssize(boxes) - 1)];
    Box second = first;
    const int axis = axes[random.between(0, std::ssize(axes) - 1)];
    first.end[axis] = second.begin[axis] = random.between(first.begin[axis], first.end[axis]);
    boxes.push_back(second);
  }
  return boxes[random.permutation(size)[rank]];
}

Index take_largest_message() { return std::exchange(largest_message, 0); }
Index take_reductions() { return std::exchange(reductions, 0); }

}  // namespace bigfft::test

// MPI's profiling interface lets a program see the calls of the libraries that it links.
int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  bigfft::test::note_message(count, datatype);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request* request) {
  bigfft::test::note_message(count, datatype);
  return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
  ++bigfft::test::reductions;
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  ++bigfft::test::reductions;
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  // Every rank must run the test cases in the same order, which newer Catch2 versions shuffle.
  std::string order = "--order=decl";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.push_back(order.data());
  const int failures = run_catch(argc + 1, arguments.data());
  MPI_Finalize();
  return failures;
}
