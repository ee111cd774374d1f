#include <algorithm>
#include <list>
#include <numeric>
#include <random>

#include "files/resume/checkpoint.hpp"
#include "files/resume/shared_pages.hpp"
#include "sandbox.hpp"
#include "stores/file_store.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using namespace bigfft::test;

namespace {

/// A rank whose letters are read at once.
class Neighbour : public Team {
 public:
  Neighbour(int rank, std::vector<Reader>& readers) : rank_(rank), readers_(readers) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(readers_.size()); }
  void receive_with(const Reader& reader) override { readers_[rank_] = reader; }
  void deliver(std::span<const Letter> letters) override {
    std::size_t bytes = 0;
    for (const Letter& letter : letters) {
      readers_.at(letter.rank)(letter.bytes);
      bytes += letter.bytes.size();
    }
    most_bytes = std::max(most_bytes, bytes);
  }

  std::size_t most_bytes = 0;

 private:
  int rank_;
  std::vector<Reader>& readers_;
};

/// Its file is a copy of its own, which shows what it wrote.
struct Node {
  Neighbour team;
  File file;
  SharedPages pages{team};

  Node(int rank, std::vector<Team::Reader>& readers, const Sandbox& box, Index bytes)
      : team(rank, readers), file(box.path(std::to_string(rank)), File::Mode::create) {
    file.truncate(bytes);
    pages.add(file, bytes);
  }
};

}  // namespace

TEST_CASE("each page has one writer, whichever rank has which box") {
  struct Case {
    Shape shape, block, tile;
  };
  const Case cut =
      GENERATE(Case{{7, 9, 3001}, {7, 9, 3001}, {2, 4, 3001}}, Case{{5, 9000}, {5, 9000}, {5, 2100}},
               Case{{20000, 6}, {20000, 6}, {20000, 1}}, Case{{40, 50, 60}, {40, 7, 11}, {3, 50, 60}},
               Case{{3000, 20}, {3000, 20}, {1700, 20}}, Case{{3, 5}, {3, 5}, {1, 2}});
  const int ranks = GENERATE(2, 5);
  CAPTURE(cut.shape, cut.tile, ranks);
  const Sandbox box;
  const Index offset = 12;
  const Index bytes = offset + 4 * product(cut.shape);
  // Rows have a gap, so that a run of the file is several pieces of memory.
  Shape padded = cut.shape;
  padded.back() += 1;
  std::vector<float> values(product(padded));
  std::iota(values.begin(), values.end(), 1.0F);
  const View array = dense_view(reinterpret_cast<std::byte*>(values.data()), Type::float32, box_of(padded))
                         .part(box_of(cut.shape));
  const File whole(box.path("whole"), File::Mode::create);
  FileStore(whole, offset, cut.shape, cut.block).write({array});

  std::vector<Team::Reader> readers(ranks);
  std::list<Node> nodes;
  std::vector<std::unique_ptr<Store>> stores;
  for (int rank = 0; rank < ranks; ++rank) {
    Node& node = nodes.emplace_back(rank, readers, box, bytes);
    stores.push_back(node.pages.store(node.file, offset, cut.shape, cut.block));
  }
  std::mt19937_64 random(ranks);
  const Tiling tiles(array.box, cut.tile);
  for (Index tile = 0; tile < tiles.count(); ++tile)
    stores[random() % ranks]->write({array.part(tiles[tile])});

  const std::string wanted = box.read("whole");
  const Index page = nodes.front().pages.page_bytes();
  std::vector<int> writers(ceil_div(bytes, page));
  for (const Node& node : nodes) {
    CHECK(node.team.most_bytes <= 256 * KiB);
    const std::string written = box.read(std::to_string(node.team.rank()));
    for (Index at = 0; at < bytes; at += page) {
      if (written.substr(at, page).find_first_not_of('\0') == std::string::npos) continue;
      ++writers[at / page];
      REQUIRE((written.substr(at, page) == wanted.substr(at, page)));
    }
  }
  CHECK(std::ranges::count(writers, 1) == std::ssize(writers));
}

TEST_CASE("a checkpoint has a page for each rank, of 4 KiB unless it says otherwise") {
  const std::string text = Checkpoint{.run = 7, .ranks = 3}.text();
  CHECK(Checkpoint::parse(text).value().file_bytes() == (12 + 3 * 4) * KiB);
  const Checkpoint large{.run = 7, .ranks = 3, .page_bytes = 64 * KiB};
  CHECK(Checkpoint::parse(large.text()).value().file_bytes() == 4 * (64 * KiB));
}

TEST_CASE("a state that is cut short leaves the one before, in a first run and in a continued one") {
  const Sandbox box;
  const File file(box.path("checkpoint"), File::Mode::create);
  const Checkpoint header{.run = 7, .state_size = 1};
  file.truncate(header.file_bytes());
  const auto saved = [&] {
    double count = 0;
    header.read_state(file).copy(reinterpret_cast<char*>(&count), sizeof count);
    return count;
  };
  double count = 0;
  for (const int saves : {3, 1, 2, 1}) {
    Checkpoint checkpoint = header;
    for (int i = 0; i < saves; ++i) checkpoint.write_state(file, std::vector{++count});
    REQUIRE(saved() == count);
    // The states lie in the last two pages, each behind its seal.
    for (const Index pages : {1, 2}) {
      const Index offset = header.file_bytes() - pages * header.page_bytes + 8;
      double held = 0;
      file.read(offset, std::as_writable_bytes(std::span(&held, 1)));
      if (held == count && saves > 1) file.write(offset, std::as_bytes(std::span("torn")));
    }
    if (saves > 1) CHECK(saved() == --count);
  }
}
