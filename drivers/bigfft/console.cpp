#include "console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include <bigfft/errors.hpp>

namespace bigfft::command {

constexpr std::string_view units = "KMGTPE";

namespace {

constexpr double first_bar_seconds = 1;
constexpr double bar_interval = 0.1;
constexpr double least_line_interval = 5;
constexpr double most_line_interval = 300;
constexpr const char* erase_line = "\r\033[K";

std::string duration_text(double seconds) {
  const long whole = std::lround(std::ceil(seconds));
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string with_bar(const std::string& text, double fraction, int columns) {
  const int room = std::clamp(columns - 50, 0, 40);
  const int filled = static_cast<int>(fraction * room);
  const std::string bar = fmt::format("[{}{}] ", std::string(filled, '#'), std::string(room - filled, '.'));
  // A line that wrapped could not be drawn over.
  return ((room > 0 ? bar : "") + text).substr(0, columns - 1);
}

}  // namespace

void Console::say(const std::string& message) {
  erase_bar();
  stream_ << (message.starts_with("warning: ") ? "" : "bigfft: ") + printable(message) + "\n" << std::flush;
}

void Console::show(const Progress& progress, double seconds) {
  // Verification counts its bytes afresh, as a further pass.
  if (!start_ || progress.passes != start_->passes) start_ = {seconds, progress.bytes_done, progress.passes};
  const double due = columns_ > 0
                         ? std::max(first_bar_seconds, shown_at_ + bar_interval)
                         : shown_at_ + std::clamp(shown_at_ / 4, least_line_interval, most_line_interval);
  if (seconds < due || progress.bytes_total <= 0) return;
  shown_at_ = seconds;

  const double fraction = std::min(1.0, static_cast<double>(progress.bytes_done) / progress.bytes_total);
  std::string text = fmt::format("{}%", static_cast<int>(100 * fraction));
  if (progress.iterations > 1) {
    text += fmt::format(", iteration {}/{}", progress.iteration + 1, progress.iterations);
  } else if (progress.passes > 1) {
    text += fmt::format(", pass {}/{}", progress.pass + 1, progress.passes);
  }
  if (progress.bytes_done > start_->bytes && seconds > start_->seconds) {
    const double rate =
        static_cast<double>(progress.bytes_done - start_->bytes) / (seconds - start_->seconds);
    text += fmt::format(", {:.3g} GB/s, {} left", rate / 1e9,
                        duration_text((1 - fraction) * static_cast<double>(progress.bytes_total) / rate));
  }
  if (columns_ == 0) return say(text);
  stream_ << erase_line + with_bar(text, fraction, columns_) << std::flush;
  bar_is_drawn_ = true;
}

void Console::erase_bar() {
  if (bar_is_drawn_) stream_ << erase_line << std::flush;
  bar_is_drawn_ = false;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::iscntrl(letter) != 0 && letter != '\n'; }, '?');
  return text;
}

int terminal_columns() {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col > 0 ? size.ws_col : 80;
}

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw IoError("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

std::string budget_option(Budget budget, Index count) {
  std::size_t power = 0;
  for (; count >= 1024 && count % 1024 == 0; ++power) count /= 1024;
  return fmt::format("--{}-memory {}{}", budget == Budget::device ? "device" : "host", count,
                     power == 0 ? "" : units.substr(power - 1, 1));
}

std::string readable_size(Index bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const int power = std::ilogb(static_cast<double>(bytes)) / 10;
  return fmt::format("{:.4g} {}iB", std::ldexp(static_cast<double>(bytes), -10 * power), units[power - 1]);
}

}  // namespace bigfft::command
