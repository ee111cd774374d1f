#pragma once

#include <deque>

#include "execution/checkpointer.hpp"
#include "files/commit/destination.hpp"
#include "files/resume/checkpoint.hpp"
#include "files/resume/shared_pages.hpp"

namespace bigfft::detail {

struct RunInput {
  std::string label{};
  std::vector<std::string> files{};  ///< Or folders. They are never written to.
  /// Changes if the values may have changed.
  std::function<std::string()> identity{};
};

/// What a run reads and writes. It is the same on every rank, and has at least one array or side file.
struct RunDescription {
  /// They outlive the run. Those that name one file are written into it together.
  formats::OutputArrays arrays{};
  /// Small files that rank 0 writes whole, such as a table or a picture.
  std::vector<std::filesystem::path> side_files{};
  std::vector<RunInput> inputs{};
  /// With the inputs' identities and the outputs' descriptions, it is equal only for runs with equal results.
  std::string fingerprint{};
  /// False if the results depend on something that the fingerprint cannot see, such as a caller's function.
  bool fingerprint_is_whole = true;
  /// Whether progress is kept after an error. A cancelled run always keeps it, and says so.
  bool outlasts_errors = true;
  bool force = false;
  bool resume = false;
  bool restart = false;
  std::filesystem::path scratch{};  ///< A folder. Default: that of the first output.
  OnMessage on_message{};           ///< Called on rank 0.
};

/// What the files need to know of a run's plan.
struct RunPlan {
  std::string tiles{};  ///< Equal for plans that cut the work alike: `Schedule::text()`.
  bool resumable = false;
  Index scratch_bytes = 0;
  Index state_size = 0;
  bool wants_resume = false;
  Options options{};           ///< With no defaults left.
  std::vector<int> writers{};  ///< For each array, the threads that may write it.
};

/// The files that a run writes. It refuses what would lose data, saves and continues progress, and makes all
/// the outputs appear or none. Rank 0 makes and removes the files, and every rank writes its own tiles.
///
/// Construct it, plan with `replayed` options, and call `start`. Within `attempt`, write the outputs and call
/// `finish_arrays`. Then write the side files, and `commit`. Calls are collective, but for the Checkpointer's
/// and where noted.
class RunFiles : public Checkpointer {
 public:
  /// Checks and locks the outputs, and finds what an earlier run left. Throws InvalidArgument.
  RunFiles(Team& team, RunDescription run);
  /// Removes the run's files, unless they hold progress.
  ~RunFiles() override;
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;

  /// Not collective. Brings back an output that a run had moved away when it was killed. The constructor does
  /// so too; call this first if the job may be refused before that.
  static void recover(const std::filesystem::path& output, const OnMessage& on_message);

  /// Whether the plan must save every pass. That of a run that is being continued was chosen in the same way.
  bool wants_resume() const { return continues_ ? checkpoint_.wants_resume : run_.resume; }
  /// With the budgets of the run that is being continued in place of defaults.
  Options replayed(Options options) const;
  /// Continues the earlier run or clears it, and reserves the disk space.
  void start(const RunPlan& plan);

  /// The sink for one of the description's arrays. It can be read after `finish_arrays`.
  formats::OutputStore& output(std::size_t array) const { return *stores_.at(array); }
  /// Runs `work`, which throws on all ranks or on none. If it throws, the progress is kept, unless that was
  /// an InvalidArgument: then the result can never be right.
  void attempt(const std::function<void()>& work);
  /// Leaves nothing for a later run.
  void abandon();
  /// Checks that no input has changed, completes the arrays, and shows all ranks' writes to all. `tick` may
  /// throw.
  void finish_arrays(const std::function<void()>& tick);
  /// Not collective, and does nothing but on rank 0. The file is what `produce` appends.
  using Append = std::function<void(std::string_view)>;
  void write_side_file(std::size_t side_file, const std::function<void(const Append&)>& produce);
  /// Gives all outputs their names. `before` runs on rank 0 when only that is left, and may throw.
  void commit(const std::function<void()>& before = [] {});

  std::unique_ptr<Store> scratch(const Home& home) override;
  void begin_pass() override;
  Index finished_tiles() const override { return finished_tiles_; }
  void save(Index finished_tiles) override;
  void save_state(Index finished_tiles, std::span<const double> state) override;
  std::vector<double> saved_state() override;

 private:
  void find_earlier_run();
  bool has_all_files(const Checkpoint& earlier) const;
  void give_up_earlier_run(const std::string& reason);
  std::uint64_t request_hash() const;
  std::filesystem::path scratch_folder() const;
  std::size_t number_of(const formats::OutputArray* array) const;
  Index partial_bytes(const Target& target, const Checkpoint& checkpoint) const;
  void check_disks(Index scratch_bytes) const;
  void create(const RunPlan& plan);
  void open(const RunPlan& plan);

  void say(const std::string& message) const;
  void require_own_files() const;
  void discard_if_failed(const std::function<void()>& closing);
  void sync();
  void record(Index finished_tiles);
  void settle();
  bool keep_if_resumable();
  void keep(bool kept);
  void remove_files();

  Team& team_;
  RunDescription run_;
  std::vector<std::string> identities_;  ///< Of the inputs, at the start.
  /// The arrays' files, then the side files. The first has the checkpoint that counts the tiles.
  std::vector<Target> targets_;
  std::deque<Destination> destinations_;  ///< On rank 0, for each target.
  Checkpoint checkpoint_;
  bool continues_ = false;
  std::string discarding_;  ///< What to say when an earlier run's progress is removed.
  bool kept_ = false;
  bool abandoned_ = false;
  bool sync_failed_ = false;
  Index finished_tiles_ = 0;  ///< As recorded.
  Index latest_count_ = 0;
  /// Among ranks: the rounds of syncs that this one has made, and its counts before the last two.
  int rounds_ = 0;
  std::array<Index, 2> waiting_counts_{};
  std::optional<Fence> fence_;
  std::optional<File> counts_file_;
  std::optional<File> scratch_file_;
  std::deque<File> partial_files_;  ///< For each target that has arrays.
  SharedPages pages_{team_};
  std::vector<std::unique_ptr<formats::OutputStore>> stores_;
};

}  // namespace bigfft::detail
