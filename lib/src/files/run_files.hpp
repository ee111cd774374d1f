#pragma once

#include "execution/checkpointer.hpp"
#include "files/checkpoint.hpp"
#include "files/destination.hpp"
#include "files/request.hpp"
#include "files/shared_pages.hpp"

namespace bigfft::detail {

/// Of the output's values; 0 unless it is an array.
Index output_bytes_of(const Request& request);

/// The files that a run writes: its partial output, its checkpoint and its scratch. Rank 0 makes and removes
/// them; every rank writes its own tiles. Calls are collective, but for the Checkpointer's and where noted.
class RunFiles : public Checkpointer {
 public:
  /// Takes the lock on the output, and finds what an earlier run left. Changes nothing yet.
  RunFiles(Team& team, const FileJob& job, const Request& request);
  ~RunFiles() override;
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;

  /// With the budgets of the run that is being resumed in place of defaults.
  Options replayed(Options options) const;
  /// Continues the earlier run or clears it, and reserves the disk space.
  void start(const Schedule& schedule, const Options& options, int writers);
  /// Null unless the result is an array.
  formats::OutputStore* output() const { return output_store_.get(); }
  /// For a run that has stopped: keeps the files if any rank has saved progress, and says so.
  bool keep_if_resumable();
  /// For a run whose result can never be right: leaves nothing behind.
  void abandon();
  /// Not collective. `spectrum` is the output, if that is not an array.
  void finish_writing(const PowerSpectrum& spectrum);
  void commit();
  /// Completes the output, and makes what all ranks wrote visible to all. `tick` may throw.
  void sync_output(const std::function<void()>& tick);

  std::unique_ptr<Store> scratch(const Home& home) override;
  void begin_pass() override;
  Index finished_tiles() const override { return finished_tiles_; }
  void save(Index finished_tiles) override;

 private:
  bool can_continue(const Checkpoint& earlier) const;
  void create(const Schedule& schedule);
  void open(int writers);
  /// Empty unless the output is a folder.
  std::filesystem::path folder_of_run(std::uint64_t run) const;
  void sync();
  void record(Index finished_tiles);
  void settle();
  void remove_scratch() const;
  void keep(bool kept);

  Team& team_;
  const FileJob& job_;
  const Request& request_;
  std::filesystem::path output_path_;  ///< With links followed.
  Index output_bytes_ = output_bytes_of(request_);
  std::optional<Destination> destination_;  ///< On rank 0.
  Checkpoint checkpoint_;
  bool resumes_ = false;
  bool kept_ = false;
  bool sync_failed_ = false;
  Index finished_tiles_ = 0;  ///< As recorded.
  Index latest_count_ = 0;
  /// Among ranks: the rounds of syncs that this one has made, and its counts before the last two.
  int rounds_ = 0;
  std::array<Index, 2> waiting_counts_{};
  std::optional<File> counts_file_;
  std::optional<File> scratch_file_;
  std::optional<File> output_file_;
  SharedPages pages_{team_};
  std::unique_ptr<formats::OutputStore> output_store_;
};

}  // namespace bigfft::detail
