// Ranks' boxes and plans for many ranks, without MPI.
#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "engines/cuda/layout.hpp"
#include "operations/shared/transform_job.hpp"
#include "schedule/planner.hpp"
#include "schedule/report.hpp"
#include "stores/split_store.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

namespace {

std::vector<Box> boxes_of(const Partition& partition) {
  std::vector<Box> boxes(partition.ranks());
  for (int rank = 0; rank < partition.ranks(); ++rank) boxes[rank] = partition[rank];
  return boxes;
}

Schedule plan_for_ranks(const Problem& problem, Setting setting, int ranks, Index device_memory = 8 * GiB) {
  const EngineModel model = cuda_model_without_gpu();
  setting.ranks = ranks;
  return plan_job(transform_job(problem), setting, model, {model.backend, {}, 3, device_memory, 64 * GiB});
}

Setting file_to_file() {
  return {.inputs = {Endpoint{true}}, .outputs = {Endpoint{true}}, .scratch = Scratch::shared};
}

/// An array on several ranks, which counts what one of them asks of the others.
class CountingSource : public Source {
 public:
  CountingSource(const Partition& boxes, int rank, Traffic& traffic, std::set<int>& peers)
      : boxes_(boxes), rank_(rank), traffic_(traffic), peers_(peers) {}

  Pieces read(const View& buffer) override {
    for (const auto& [holder, part] : boxes_.parts_of(buffer.box)) {
      if (holder == rank_) continue;
      peers_.insert(holder);
      ++traffic_.messages;
      traffic_.bytes += part.size() * size_of(buffer.type);
    }
    return {buffer};
  }

 private:
  const Partition& boxes_;
  int rank_;
  Traffic& traffic_;
  std::set<int>& peers_;
};

/// Counts what a rank exchanges in a pass tile by tile, and notes with whom.
Traffic counted_traffic(const Schedule& schedule, const Setting& setting, const Pass& pass, int rank,
                        std::set<int>& peers) {
  Traffic traffic;
  const Tiling tiles(pass.shares[rank], pass.tile);
  for (const detail::Port& port : pass.ports) {
    const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
    const Partition& boxes =
        endpoint != nullptr ? endpoint->boxes : schedule.homes[schedule.home_of[port.outer]].boxes;
    CountingSource array(boxes, rank, traffic, peers);
    for (Index tile = 0; tile < tiles.count() && !boxes.empty(); ++tile) {
      View view{.type = schedule.arrays[port.outer].type, .box = pass.box_in(port.array, tiles[tile])};
      if (endpoint == nullptr || !schedule.split) {
        array.read(view);
        continue;
      }
      std::vector<std::byte> buffer(view.bytes());
      SplitStore(&array, nullptr, *schedule.split, port.written, false)
          .read(dense_view(buffer.data(), view.type, view.box));
    }
  }
  return traffic;
}

void check_rows_and_columns(const Schedule& schedule, const Setting& setting) {
  REQUIRE(schedule.columns > 1);
  const int columns = schedule.columns;
  for (const Pass& pass : schedule.passes) {
    for (const int rank : {pass.shares.fullest(), schedule.ranks / 2 + 1}) {
      std::set<int> peers;
      const Traffic counted = counted_traffic(schedule, setting, pass, rank, peers);
      CHECK(std::ranges::all_of(peers, [&](int peer) {
        return peer / columns == rank / columns || peer % columns == rank % columns;
      }));
      if (rank != pass.shares.fullest()) continue;
      CHECK(pass.traffic.messages == counted.messages);
      CHECK(pass.traffic.bytes == counted.bytes);
      CHECK(pass.traffic.peers <= std::ssize(peers));
    }
  }
}

}  // namespace

TEST_CASE("A partition finds the holders of a box, whether or not it is a grid") {
  std::mt19937 random(1);
  const auto between = [&](Index low, Index high) {
    return low + static_cast<Index>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const Shape shape{between(1, 9), between(1, 9), between(1, 9)};
    const Shape parts{between(1, 4), between(1, 3), between(1, 3)};
    const Partition grid(box_of(shape), parts, {1, between(1, 3), 1},
                         static_cast<int>(product(parts) + between(0, 2)));
    std::vector<Box> boxes = boxes_of(grid);
    if (trial % 2 == 1) std::shuffle(boxes.begin(), boxes.end(), random);
    const Partition partition(boxes);
    CHECK(partition.total([](int, Range range) { return range.length(); }) == product(shape));
    CHECK(partition.largest() == grid.largest());
    CHECK(partition[partition.fullest()].size() == product(grid.largest()));
    CHECK(partition.covers(grid) == std::ranges::equal(boxes, boxes_of(grid), contains));

    Box wanted = box_of(shape);
    for (int axis = 0; axis < 3; ++axis)
      wanted.begin[axis] = between(0, (wanted.end[axis] = between(1, shape[axis])) - 1);
    for (const Partition& each : {grid, partition}) {
      Index found = 0;
      for (const auto& [rank, part] : each.parts_of(wanted)) {
        CHECK(part == intersect(each[rank], wanted));
        found += part.size();
      }
      CHECK(found == wanted.size());
    }
  }
}

TEST_CASE("Boxes in a grid are seen to be one, in either order of the ranks") {
  const std::vector<Box> by_rows = boxes_of(Partition(box_of({7, 8, 9}), {2, 3, 1}, {1, 1, 1}, 6));
  CHECK(Partition(by_rows).grid() == Shape{2, 3, 1});
  const std::vector<Box> by_columns = picked(by_rows, {0, 3, 1, 4, 2, 5});
  CHECK(Partition(by_columns).grid() == Shape{2, 3, 1});
  CHECK(boxes_of(by_columns) == by_columns);
  CHECK(Partition(picked(by_rows, {1, 0, 2, 3, 4, 5})).grid().empty());
}

TEST_CASE("Where slabs would leave ranks idle, each talks to its row and its column of a grid") {
  for (const auto& [length, ranks] : {std::pair(4096, 16384), {18432, 36864}, {1000, 4001}}) {
    for (const Direction direction : {Direction::forward, Direction::inverse}) {
      CAPTURE(length, ranks, direction);
      const Schedule schedule =
          plan_for_ranks({Shape(3, length), Type::float32, {}, direction}, file_to_file(), ranks);
      check_rows_and_columns(schedule, file_to_file());
      for (const PassReport& pass : pass_reports(schedule)) CHECK(pass.busy_ranks >= 0.9 * ranks);
    }
  }
  for (const PassReport& pass :
       pass_reports(plan_for_ranks({{64, 8192, 8192}, Type::float32}, file_to_file(), 1024)))
    CHECK(pass.busy_ranks == 1024);
}

TEST_CASE("Slabs stay where they keep all ranks busy") {
  const Schedule schedule = plan_for_ranks({Shape(3, 1024)}, file_to_file(), 16);
  CHECK(schedule.columns == 1);
  CHECK(schedule.passes.size() == 2);
}

TEST_CASE("From pencils to pencils takes one exchange in rows and one in columns") {
  const Shape shape(3, 512);
  const Setting setting{{{.boxes = {box_of(shape), {64, 32, 1}, {1, 1, 1}, 2048}}},
                        {{.boxes = {box_of(shape), {1, 64, 32}, {1, 1, 1}, 2048}}}};
  const Schedule schedule = plan_for_ranks({shape}, setting, 2048);
  check_rows_and_columns(schedule, setting);
  Index bytes = 0;
  for (const Pass& pass : schedule.passes) bytes += pass.traffic.bytes;
  CHECK(bytes == product(shape) * 8 / 2048 * (63 + 31 * 2) / 64);
}

TEST_CASE("The traffic of a line that is split across ranks is counted") {
  for (const Type type : {Type::complex64, Type::float32}) {
    for (const Direction direction : {Direction::forward, Direction::inverse}) {
      for (const int ranks : {2, 3, 7}) {
        CAPTURE(type, direction, ranks);
        const Problem problem{{1, 1 << 20}, type, {1}, direction};
        const Job job = transform_job(problem);
        const auto along_line = [&](const Array& array) {
          return Endpoint{.boxes = {box_of(array.shape), {1, ranks}, {1, 1}, ranks}};
        };
        const Setting setting{{along_line(job.input_array())}, {along_line(job.output_array())}};
        const Schedule schedule = plan_for_ranks(problem, setting, ranks, 2 * MiB);
        REQUIRE(schedule.split);
        for (const Pass& pass : schedule.passes) {
          std::set<int> peers;
          const Traffic counted = counted_traffic(schedule, setting, pass, pass.shares.fullest(), peers);
          CHECK(counted.messages > 0);
          CHECK(pass.traffic.messages == counted.messages);
          CHECK(pass.traffic.bytes == counted.bytes);
          CHECK(pass.traffic.peers == std::ssize(peers));
        }
      }
    }
  }
}
