#pragma once

#include <ostream>

#include <bigfft/errors.hpp>

namespace bigfft::command {

/// Messages and progress, which share a stream: a bar on a terminal, and occasional lines in a log.
class Console {
 public:
  /// `columns` is the terminal's width, or 0 for a log.
  Console(std::ostream& stream, int columns) : stream_(stream), columns_(columns) {}
  ~Console() { erase_bar(); }

  void say(const std::string& message);
  /// `seconds` is the time since the run began. A short run shows nothing.
  void show(const Progress& progress, double seconds);
  void erase_bar();

 private:
  struct Moment {
    double seconds = 0;
    Index bytes = 0;
    int passes = 0;
  };

  std::ostream& stream_;
  int columns_;
  std::optional<Moment>
      start_;  ///< Of the work whose rate is shown; a resumed run does not start at 0 bytes.
  double shown_at_ = 0;
  bool bar_is_drawn_ = false;
};

/// Text from a file must not be able to steer the terminal, so control characters other than newlines go.
std::string printable(std::string text);

/// The width of the terminal at standard error, or 0 if it is none.
int terminal_columns();

/// Writes a result to standard output. Throws IoError.
void print(const std::string& text);

/// The option that makes a refused job work: "--device-memory 96K".
std::string budget_option(Budget budget, Index count);
/// "1.5 GiB", rounded for reading.
std::string readable_size(Index bytes);

}  // namespace bigfft::command
