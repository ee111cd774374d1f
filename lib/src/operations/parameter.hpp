#pragma once

#include <filesystem>
#include <limits>

#include <bigfft/task.hpp>

#include "operations/text_values.hpp"

// A parameter is declared once, with the member of a struct that it sets. That member's type decides its kind
// and how its text is read.
namespace bigfft::detail {

/// The functions take the address of the struct whose member the parameter was declared with.
struct Setter : Parameter {
  std::function<void(void* settings, std::string_view text, const Setter& self)> read{};
  /// For a field or a kernel, in place of `read`. Null means that there is none.
  std::function<void(void* settings, const Operand* operand)> give{};
  /// For numbers and words: their values, none if they are unset; and how to exchange one with the last.
  std::function<std::vector<double>(const void* settings)> values{};
  std::function<void(void* settings, std::size_t index)> swap_with_last{};
  Index least = std::numeric_limits<int>::min();
  Index most = std::numeric_limits<int>::max();
  /// A number in cells, or per cell, unless there is a spacing.
  enum class Unit { none, length, frequency } unit = Unit::none;
  /// Above 0 for a kernel whose values the job is built from: the most that it may have.
  Index most_values = 0;
  bool is_mask = false;  ///< A field of weights. In a file, one may serve all batches, and its holes are 0.

  /// Throws InvalidArgument, which quotes the parameter and the text.
  void set(void* settings, std::string_view text) const;

  /// In the order of the enumerators.
  Setter among(std::vector<std::string> names) &&;
  Setter within(Index lowest, Index highest) &&;
  Setter is_required() &&;
  Setter is_positional() &&;
  Setter repeating() &&;
  Setter for_each_axis() &&;
  Setter on_arrays_only() &&;
  Setter measuring(Unit quantity) &&;
  Setter read_whole(Index limit) &&;
};

/// Throws InvalidArgument, which lists the names.
const Setter& setter_named(std::span<const Setter> setters, std::string_view name, std::string_view owner);

/// The type in an optional or a list.
template <class T>
struct ValueOf {
  using Type = T;
};
template <class T>
requires requires {
  typename T::value_type;
} &&(!std::is_convertible_v<T, std::filesystem::path>)struct ValueOf<T> {
  using Type = typename T::value_type;
};

template <class Member, class Value = typename ValueOf<Member>::Type>
constexpr Parameter::Kind kind_of() {
  using enum Parameter::Kind;
  constexpr bool is_list = std::is_convertible_v<Member, std::vector<Value>>;
  if (std::is_same_v<Value, bool>) return flag;
  if (std::is_integral_v<Value>) return is_list ? integers : integer;
  if (std::is_floating_point_v<Value>) return is_list ? numbers : number;
  if (std::is_enum_v<Value>) return is_list ? words : word;
  return std::is_same_v<Value, std::filesystem::path> ? path : text;
}

template <class Member, class Value = typename ValueOf<Member>::Type>
Member parsed(std::string_view given, const Setter& setter) {
  using enum Parameter::Kind;
  constexpr Parameter::Kind kind = kind_of<Member>();
  if constexpr (kind == flag) {
    return parse_flag(given);
  } else if constexpr (kind == integer) {
    return static_cast<Value>(parse_integer(given, setter.least, setter.most));
  } else if constexpr (kind == integers) {
    return parse_dims(given);
  } else if constexpr (kind == number) {
    return parse_number(given);
  } else if constexpr (kind == numbers) {
    return parse_numbers(given);
  } else if constexpr (kind == word) {
    return static_cast<Value>(parse_choice(given, setter.choices));
  } else if constexpr (kind == words) {
    Member list;
    for (const std::size_t choice : parse_choices(given, setter.choices))
      list.push_back(static_cast<Value>(choice));
    return list;
  } else {
    return Member(given);
  }
}

/// A parameter whose text is read by `read(settings, text)`.
template <class Settings, class Read>
Setter parameter(const char* name, Parameter::Kind kind, const char* placeholder, const char* help,
                 Read read) {
  return {{name, kind, placeholder, help},
          [read](void* settings, std::string_view text, const Setter& /*self*/) {
            read(*static_cast<Settings*>(settings), text);
          }};
}

template <class Settings, class Member>
Setter parameter(const char* name, Member Settings::*member, const char* placeholder, const char* help) {
  Setter setter{{name, kind_of<Member>(), placeholder, help}};
  setter.read = [member](void* settings, std::string_view text, const Setter& self) {
    static_cast<Settings*>(settings)->*member = parsed<Member>(text, self);
  };
  using Value = typename ValueOf<Member>::Type;
  if constexpr (std::is_convertible_v<Member, std::vector<Value>>) {
    setter.values = [member](const void* settings) {
      std::vector<double> list;
      for (const Value value : static_cast<const Settings*>(settings)->*member)
        list.push_back(static_cast<double>(value));
      return list;
    };
    setter.swap_with_last = [member](void* settings, std::size_t index) {
      Member& list = static_cast<Settings*>(settings)->*member;
      std::swap(list[index], list.back());
    };
  } else if constexpr (std::is_same_v<Member, std::optional<double>>) {
    setter.values = [member](const void* settings) {
      const Member& value = static_cast<const Settings*>(settings)->*member;
      return value ? std::vector{*value} : std::vector<double>();
    };
  }
  return setter;
}

template <class Settings, class Member>
Setter flag(const char* name, Member Settings::*member, const char* help) {
  return parameter(name, member, "", help);
}

/// A second array of the input's shape. `is_given` says whether there is one.
template <class Settings>
Setter second_field(const char* name, bool Settings::*is_given, const char* help) {
  Setter setter{{name, Parameter::Kind::field, "FILE", help}};
  setter.give = [is_given](void* settings, const Operand* operand) {
    static_cast<Settings*>(settings)->*is_given = operand != nullptr;
  };
  return setter;
}

template <class Settings>
Setter mask_field(const char* name, bool Settings::*is_given, const char* help) {
  Setter setter = second_field(name, is_given, help);
  setter.is_mask = true;
  return setter;
}

template <class Settings>
Setter kernel(const char* name, void (*take)(Settings&, const Operand&), const char* help) {
  Setter setter{{name, Parameter::Kind::kernel, "FILE", help}};
  setter.give = [take](void* settings, const Operand* operand) {
    take(*static_cast<Settings*>(settings), operand != nullptr ? *operand : Operand());
  };
  return std::move(setter).is_required();
}

}  // namespace bigfft::detail
