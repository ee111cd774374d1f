#pragma once

#include "convert.hpp"

namespace bigfft::c {

/// A bigfft_setting, with numbers as their text. It has a text, a kernel or neither; a program's input may
/// have both.
struct Setting {
  std::string name;
  std::optional<std::string> text{};
  std::optional<Operand> kernel{};
};

std::vector<Setting> settings_in(const bigfft_task& task);
/// A flag needs no value, and any other parameter does.
std::string text_for(const Setting& setting, const Parameter& parameter);
/// Refuses a task that makes two choices, or has members that its choice does not read.
const bigfft_task& checked_task(const bigfft_task* task);
Operator to_operator(const bigfft_task& task);
/// For arrays.
Task to_task(const bigfft_task* task);

}  // namespace bigfft::c
