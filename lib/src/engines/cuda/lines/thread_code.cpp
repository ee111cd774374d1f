#include "engines/cuda/lines/thread_code.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace bigfft::detail::lines {
namespace {

/// With more runs than this, a table is shorter than an expression.
constexpr std::size_t most_runs = 4;

bool is_unit(long double factor) { return std::abs(std::abs(factor) - 1) < 1e-17L; }

std::string real_literal(long double value) { return fmt::format("Real({})", static_cast<double>(value)); }

/// For indices that rise by one and leap at equal distances, as between the stages of an FFT.
std::optional<std::string> staircase_text(const Places& places) {
  std::vector<int> leaps;
  for (int t = 1; t < std::ssize(places) && places[t] >= 0; ++t) {
    if (places[t] != places[t - 1] + 1) leaps.push_back(t);
  }
  if (leaps.size() < 2 || leaps[0] > leaps[1] - leaps[0]) return std::nullopt;
  const int period = leaps[1] - leaps[0];
  const int phase = period - leaps[0];
  const int leap = places[leaps[0]] - places[leaps[0] - 1] - 1;
  for (int t = 0; t < std::ssize(places); ++t) {
    if (places[t] >= 0 && places[t] != places[0] + t + (t + phase) / period * leap) return std::nullopt;
  }
  return fmt::format("({} + t + (int)((unsigned)(t + {}) / {}) * {})", places[0], phase, period, leap);
}

}  // namespace

Index count_of(const Places& places) {
  return std::ranges::count_if(places, [](int place) { return place >= 0; });
}

Number ThreadCode::define(const std::string& expression) {
  write(fmt::format("const Real v{} = {};", variables_, expression));
  return {1, variables_++};
}

Number ThreadCode::declare() {
  write(fmt::format("Real v{};", variables_));
  return {1, variables_++};
}

Value ThreadCode::define_value(const std::string& expression) {
  const int name = variables_++;
  write(fmt::format("const Complex c{} = {};", name, expression));
  return {define(fmt::format("c{}.real", name)), define(fmt::format("c{}.imaginary", name))};
}

std::string ThreadCode::text_of(Number number) {
  if (number.factor == 0 || number.variable == Number::one) return real_literal(number.factor);
  if (is_unit(number.factor)) return fmt::format("{}v{}", number.factor < 0 ? "-" : "", number.variable);
  return fmt::format("({} * v{})", real_literal(number.factor), number.variable);
}

std::string ThreadCode::text_of(const Value& value) {
  return fmt::format("Complex{{{}, {}}}", text_of(value.real), text_of(value.imaginary));
}

Number ThreadCode::sum(Number a, Number b) {
  if (a.factor == 0 || b.factor == 0) return a.factor == 0 ? b : a;
  if (!is_unit(a.factor) && (is_unit(b.factor) || std::abs(b.factor) > std::abs(a.factor))) std::swap(a, b);
  const long double ratio = b.factor / a.factor;
  return define(is_unit(ratio)
                    ? fmt::format("v{} {} v{}", a.variable, ratio < 0 ? '-' : '+', b.variable)
                    : fmt::format("fma({}, v{}, v{})", real_literal(ratio), b.variable, a.variable)) *
         a.factor;
}

Number ThreadCode::products(Number a, Number b, Number c, Number d) {
  const auto product = [&](Number x, Number constant) {
    if (x.factor == 0 || constant.factor == 0 || constant.variable == Number::one) return x * constant.factor;
    return define(fmt::format("v{} * v{}", x.variable, constant.variable)) * (x.factor * constant.factor);
  };
  const Number second = product(c, d);
  const long double factor = a.factor * b.factor;
  if (factor == 0 || b.variable == Number::one || second.factor == 0) return sum(product(a, b), second);
  return define(fmt::format("fma(v{}, v{}, {})", a.variable, b.variable, text_of(second * (1 / factor)))) *
         factor;
}

Value ThreadCode::product(const Value& a, const Value& b) {
  return {products(a.real, b.real, -a.imaginary, b.imaginary),
          products(a.imaginary, b.real, a.real, b.imaginary)};
}

Number ThreadCode::settled(Number number) {
  return number.factor == 0 || is_unit(number.factor) ? number : define(text_of(number));
}

Number ThreadCode::select(const Places& all, const Places& some, Number chosen, Number otherwise) {
  if (count_of(some) == 0) return otherwise;
  if (count_of(some) == count_of(all) || (chosen.factor == 0 && otherwise.factor == 0)) return chosen;
  return define(fmt::format("{} ? {} : {}", condition_text(some), text_of(chosen), text_of(otherwise)));
}

Value ThreadCode::select(const Places& all, const Places& some, const Value& chosen, const Value& otherwise) {
  return {select(all, some, chosen.real, otherwise.real),
          select(all, some, chosen.imaginary, otherwise.imaginary)};
}

Value ThreadCode::turn(const Places& places, const std::function<Turn(int)>& of) {
  // The table has one period of the values.
  std::vector<Turn> values(places.size());
  for (std::size_t t = 0; t < places.size(); ++t) values[t] = places[t] < 0 ? Turn() : of(places[t]);
  const auto repeats_after = [&](std::size_t period) {
    for (std::size_t t = period; t < places.size(); ++t) {
      if (places[t] >= 0 && values[t] != values[t % period]) return false;
    }
    return true;
  };
  std::size_t period = 1;
  while (!repeats_after(period)) ++period;
  if (period == 1) return {{values[0].real()}, {values[0].imag()}};

  std::vector<std::string> entries(period);
  for (std::size_t t = 0; t < period; ++t) {
    entries[t] = with_precision(shape_.type, [&](auto real) {
      using Real = decltype(real);
      return fmt::format("{{{}, {}}}", static_cast<Real>(values[t].real()),
                         static_cast<Real>(values[t].imag()));
    });
  }
  const auto [known, is_new] = known_turns_.try_emplace(entries);
  if (is_new) {
    known->second = define_value(fmt::format("turns[{} + (int)((unsigned)t % {})]", turns_.size(), period));
    turns_.insert(turns_.end(), entries.begin(), entries.end());
  }
  return known->second;
}

Number ThreadCode::weight(const Places& places, const std::function<double(int)>& of) {
  std::vector<double> values(places.size());
  for (std::size_t t = 0; t < places.size(); ++t) values[t] = places[t] < 0 ? 0 : of(places[t]);
  const auto matches = [&](const std::vector<double>& others, double sign) {
    for (std::size_t t = 0; t < places.size(); ++t) {
      if (places[t] >= 0 && std::abs(values[t] - sign * others[t]) > 1e-15) return false;
    }
    return true;
  };
  const double any = values[std::ranges::max_element(places) - places.begin()];
  if (matches(std::vector(places.size(), any), 1)) return {any};
  for (const auto& [others, number] : known_weights_) {
    if (matches(others, 1)) return number;
    if (matches(others, -1)) return -number;
  }
  const bool is_second = spare_weight_.has_value();
  if (spare_weight_) {
    known_weights_.emplace_back(values, *spare_weight_);
    spare_weight_.reset();
  } else {
    const Value pair = define_value(fmt::format("weights[{} + t]", weights_.size()));
    known_weights_.emplace_back(values, pair.real);
    spare_weight_ = pair.imaginary;
    weights_.resize(weights_.size() + values.size());
  }
  for (std::size_t t = 0; t < values.size(); ++t)
    weights_[weights_.size() - values.size() + t][is_second] = values[t];
  return known_weights_.back().second;
}

void ThreadCode::forget_constants() {
  known_turns_.clear();
  known_weights_.clear();
  spare_weight_.reset();
}

std::string ThreadCode::tables_text() const {
  const auto table = [](const char* declaration, const auto& entries) {
    return entries.empty()
               ? ""
               : fmt::format("__device__ const {}[] = {{{}}};\n", declaration, fmt::join(entries, ", "));
  };
  std::vector<std::string> weights(weights_.size());
  std::ranges::transform(weights_, weights.begin(),
                         [](const auto& pair) { return fmt::format("{{{}, {}}}", pair[0], pair[1]); });
  return table("Complex turns", turns_) + table("Complex weights", weights) + table("int indices", indices_);
}

std::vector<ThreadCode::Run> ThreadCode::runs_of(const Places& places) {
  std::vector<Run> runs;
  bool has_step = false;
  for (int t = 0; t < std::ssize(places); ++t) {
    if (places[t] < 0) continue;
    if (!runs.empty() && !has_step && runs.back().end == t) {
      const int step = places[t] - places[t - 1];
      runs.back() = {t + 1, places[t] - step * t, step};
      has_step = true;
    } else if (!runs.empty() && runs.back().first + runs.back().step * t == places[t]) {
      runs.back().end = t + 1;
    } else {
      runs.push_back({t + 1, places[t], 0});
      has_step = false;
    }
  }
  return runs;
}

std::string ThreadCode::table_text(const Places& places) {
  indices_.insert(indices_.end(), places.begin(), places.end());
  return fmt::format("indices[{} + t]", indices_.size() - places.size());
}

std::string ThreadCode::index_text(const Places& places) {
  const std::vector<Run> runs = runs_of(places);
  if (const auto text = runs.size() > 1 ? staircase_text(places) : std::nullopt) return *text;
  if (runs.size() > most_runs) return table_text(places);
  std::string text;
  for (const Run& run : runs) {
    const std::string index = fmt::format("{} * t + {}", run.step, run.first);
    text += &run == &runs.back() ? index : fmt::format("t < {} ? {} : ", run.end, index);
  }
  return "(" + text + ")";
}

std::string ThreadCode::condition_text(const Places& places) {
  if (count_of(places) == std::ssize(places)) return "true";
  std::vector<std::string> ranges;
  for (std::size_t t = 0; t < places.size(); ++t) {
    const std::size_t first = t;
    while (t < places.size() && places[t] >= 0) ++t;
    if (t == first) continue;
    ranges.push_back(first == 0           ? fmt::format("t < {}", t)
                     : t == places.size() ? fmt::format("t >= {}", first)
                                          : fmt::format("(t >= {} && t < {})", first, t));
  }
  return fmt::format("({})", ranges.size() > most_runs ? table_text(places) + " >= 0"
                                                       : fmt::format("{}", fmt::join(ranges, " || ")));
}

std::string ThreadCode::guarded(const Places& places, const std::string& statement) {
  return count_of(places) == std::ssize(places) ? statement
                                                : fmt::format("if {} {}", condition_text(places), statement);
}

Value ThreadCode::read(const Places& places, const std::string& element, bool is_real) {
  const std::string text =
      count_of(places) == std::ssize(places)
          ? element
          : fmt::format("{} ? {} : {}{{}}", condition_text(places), element, is_real ? "Real" : "Complex");
  return is_real ? Value{define(text)} : define_value(text);
}

std::vector<Places> ThreadCode::in_order(Index length) const {
  const int threads = shape_.threads_per_line;
  std::vector<Places> slots(ceil_div(length, threads), Places(threads, -1));
  for (int index = 0; index < length; ++index) slots[index / threads][index % threads] = index;
  return slots;
}

void ThreadCode::barrier() {
  write("__syncthreads();");
  has_waited_ = true;
  has_loaded_ = has_read_exchange_ = false;
}

void ThreadCode::await_tables() {
  if (!has_waited_) barrier();
}

void ThreadCode::await_loads() {
  if (has_loaded_) barrier();
}

}  // namespace bigfft::detail::lines
