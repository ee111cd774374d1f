#include "engines/cuda/lines/transforms.hpp"

#include <algorithm>
#include <numeric>

namespace bigfft::detail::lines {
namespace {

/// exp(2 pi i k / n), exact at the quarter turns.
Turn root_of_unity(Index k, Index n) {
  k = (k % n + n) % n;
  const long double angle =
      std::numbers::pi_v<long double> / 2 * static_cast<long double>(4 * k % n) / static_cast<long double>(n);
  Turn turn(std::cos(angle), std::sin(angle));
  for (Index quarter = 0; quarter < 4 * k / n; ++quarter) turn = {-turn.imag(), turn.real()};
  return turn;
}

int sign_of(Direction direction) { return direction == Direction::forward ? -1 : 1; }

std::vector<Value> prime_butterfly(ThreadCode& code, const std::vector<Value>& x, int sign) {
  const int n = static_cast<int>(x.size());
  if (n == 2) return {code.sum(x[0], x[1]), code.sum(x[0], x[1] * -1)};
  std::vector<Value> sums(n);
  std::vector<Value> differences(n);
  std::vector<Value> y(n, x[0]);
  for (int j = 1; 2 * j < n; ++j) {
    sums[j] = code.sum(x[j], x[n - j]);
    differences[j] = code.sum(x[j], x[n - j] * -1);
    y[0] = code.sum(y[0], sums[j]);
  }
  for (int k = 1; 2 * k < n; ++k) {
    Value even = x[0];
    Value odd;
    for (int j = 1; 2 * j < n; ++j) {
      const Turn turn = root_of_unity(sign * j * k, n);
      even = code.sum(even, sums[j] * turn.real());
      odd = code.sum(odd, differences[j].times_i() * turn.imag());
    }
    y[k] = code.sum(even, odd);
    y[n - k] = code.sum(even, odd * -1);
  }
  return y;
}

/// The DFT of values that one thread holds.
std::vector<Value> butterfly(ThreadCode& code, const std::vector<Value>& x, int sign) {
  const int n = static_cast<int>(x.size());
  if (n == 1) return x;
  int prime = 2;
  while (n % prime != 0) ++prime;
  if (prime == n) return prime_butterfly(code, x, sign);

  // Factors with nothing in common need no twiddles (Good and Thomas).
  int power = prime;
  while (n % (power * prime) == 0) power *= prime;
  const bool coprime = power < n;
  const int outer = coprime ? power : prime;
  const int inner = n / outer;
  std::vector<std::vector<Value>> parts(outer, std::vector<Value>(inner));
  for (int a = 0; a < outer; ++a) {
    for (int b = 0; b < inner; ++b) parts[a][b] = x[(a * (coprime ? inner : 1) + b * outer) % n];
    parts[a] = butterfly(code, parts[a], sign);
  }
  std::vector<Value> y(n);
  for (int b = 0; b < inner; ++b) {
    std::vector<Value> column(outer);
    for (int a = 0; a < outer; ++a) {
      const Turn turn = root_of_unity(coprime ? 0 : sign * a * b, n);
      column[a] = code.product(parts[a][b], {{turn.real()}, {turn.imag()}});
    }
    column = butterfly(code, column, sign);
    for (int k = b; k < n; k += inner) y[k] = column[coprime ? k % outer : k / inner];
  }
  return y;
}

/// The inputs of a stage's butterflies: `radix` slots for each round of them.
std::vector<Places> stage_places(const ThreadCode& code, int length, int radix) {
  std::vector<Places> slots;
  for (const Places& butterflies : code.in_order(length / radix)) {
    for (int m = 0; m < radix; ++m)
      slots.push_back(moved(butterflies, [&](int b) { return b + m * (length / radix); }));
  }
  return slots;
}

std::vector<int> stage_radices(const ThreadCode& code, int length, Direction direction) {
  std::vector<int> radices = code.shape().radices.at(length);
  if (direction == Direction::inverse) std::ranges::reverse(radices);
  return radices;
}

/// Stockham's FFT. Between stages the line goes through shared memory.
Line complex_fft(ThreadCode& code, const Source& input, int length, Direction direction) {
  const int sign = sign_of(direction);
  Line line;
  int done = 1;
  for (const int radix : stage_radices(code, length, direction)) {
    const std::vector<Places> wanted = stage_places(code, length, radix);
    const std::vector<Value> values = done == 1 ? input(wanted) : code.exchange(line, wanted, done);
    // A large table would not stay in the first cache, so most of its twiddles are products of two others.
    const bool multiplies = done * radix * size_of(complex_of(code.shape().type)) > 8 * KiB;
    line = {};
    for (std::size_t first = 0; first < wanted.size(); first += radix) {
      const Places& butterflies = wanted[first];
      std::vector<Value> twiddles(radix);
      std::vector<Value> x(radix);
      for (int m = 0; m < radix; ++m) {
        twiddles[m] = multiplies && m > 4 && m % 4 != 0
                          ? code.product(twiddles[m - m % 4], twiddles[m % 4])
                          : code.turn(butterflies, [&](int b) {
                              return root_of_unity(sign * (b % done) * m, done * radix);
                            });
        x[m] = code.product(values[first + m], twiddles[m]);
      }
      x = butterfly(code, x, sign);
      for (int m = 0; m < radix; ++m)
        line.add(moved(butterflies, [&](int b) { return (b / done * radix + m) * done + b % done; }), x[m]);
    }
    done *= radix;
  }
  return line;
}

/// Values k and half - k of a real line's spectrum from those of the FFT of its pairs, or the other way
/// round.
std::pair<Value, Value> untangled(ThreadCode& code, const Places& k, const Value& low, const Value& high,
                                  int half, Direction direction) {
  const int sign = sign_of(direction);
  const long double share = direction == Direction::forward ? 0.5 : 1;
  const Value sum = code.sum(low, high.conjugate()) * share;
  const Value turned = code.product(code.sum(low, high.conjugate() * -1), code.turn(k, [&](int index) {
    return root_of_unity(sign * index, 2 * half) * Turn(0, share * sign);
  }));
  return {code.sum(sum, turned), code.sum(sum, turned * -1).conjugate()};
}

std::vector<Places> lower_half(const std::vector<Places>& slots, int length) {
  std::vector<Places> lower;
  for (const Places& places : slots) {
    lower.push_back(only_where(places, [&](int k) { return 2 * k <= length; }));
    if (count_of(lower.back()) == 0) lower.pop_back();
  }
  return lower;
}

Line real_forward(ThreadCode& code, const Source& input, int length) {
  const int half = length / 2;
  Line spectrum;
  if (length % 2 == 1) {
    const Line full = complex_fft(code, input, length, Direction::forward);
    for (std::size_t slot = 0; slot < full.places.size(); ++slot)
      spectrum.add(only_where(full.places[slot], [&](int k) { return k <= half; }), full.values[slot]);
    return spectrum;
  }
  const Source pairs = [&](const std::vector<Places>& wanted) {
    std::vector<Places> singles;
    for (const Places& places : wanted) {
      for (const int part : {0, 1}) singles.push_back(moved(places, [&](int i) { return 2 * i + part; }));
    }
    const std::vector<Value> parts = input(singles);
    std::vector<Value> values(wanted.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = {parts[2 * i].real, parts[2 * i + 1].real};
    return values;
  };
  const Line tangled = complex_fft(code, pairs, half, Direction::forward);
  const std::vector<Places> lower = lower_half(tangled.places, half);
  std::vector<Places> wanted = lower;
  for (const Places& places : lower)
    wanted.push_back(moved(places, [&](int k) { return (half - k) % half; }));
  const std::vector<Value> values = code.source_of(tangled)(wanted);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    const auto [low, high] =
        untangled(code, lower[i], values[i], values[lower.size() + i], half, Direction::forward);
    spectrum.add(lower[i], low);
    spectrum.add(moved(lower[i], [&](int k) { return 2 * k < half ? half - k : -1; }), high);
  }
  return spectrum;
}

Line odd_real_inverse(ThreadCode& code, const Source& input, int length) {
  const Source hermitian = [&](const std::vector<Places>& wanted) {
    std::vector<Places> folded = wanted;
    for (Places& places : folded) places = moved(places, [&](int k) { return std::min(k, length - k); });
    std::vector<Value> values = input(folded);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Places& k = wanted[i];
      Number& part = values[i].imaginary;
      part = code.select(k, only_where(k, [&](int index) { return 2 * index < length; }), part, -part);
      part = code.select(k, only_where(k, std::identity()), part);
    }
    return values;
  };
  Line line = complex_fft(code, hermitian, length, Direction::inverse);
  for (Value& value : line.values) value.imaginary = {};
  return line;
}

/// Like NumPy's, it ignores the imaginary parts at both ends of the spectrum.
Line real_inverse(ThreadCode& code, const Source& input, int length) {
  if (length % 2 == 1) return odd_real_inverse(code, input, length);
  const int half = length / 2;
  const Source tangled = [&](const std::vector<Places>& slots) {
    const std::vector<Places> lower = lower_half(slots, half);
    std::vector<Places> wanted;
    for (const Places& places : lower) {
      wanted.push_back(places);
      wanted.push_back(moved(places, [&](int k) { return 2 * k < half ? half - k : -1; }));
    }
    const std::vector<Value> values = input(wanted);
    Line line;
    for (std::size_t i = 0; i < lower.size(); ++i) {
      const Places& k = lower[i];
      std::array ends{values[2 * i], code.select(k, wanted[2 * i + 1], values[2 * i + 1], values[2 * i])};
      for (Value& end : ends) end.imaginary = code.select(k, only_where(k, std::identity()), end.imaginary);
      const auto [low, high] = untangled(code, k, ends[0], ends[1], half, Direction::inverse);
      line.add(k, low);
      line.add(only_where(wanted[2 * i + 1], [&](int index) { return index < half; }), high);
    }
    return code.source_of(line)(slots);
  };
  const Line pairs = complex_fft(code, tangled, half, Direction::inverse);
  Line line;
  for (std::size_t slot = 0; slot < pairs.places.size(); ++slot) {
    line.add(moved(pairs.places[slot], [](int i) { return 2 * i; }), {pairs.values[slot].real});
    line.add(moved(pairs.places[slot], [](int i) { return 2 * i + 1; }), {pairs.values[slot].imaginary});
  }
  return line;
}

Line plain_fft(ThreadCode& code, const Transform& step, const Source& input) {
  const int length = static_cast<int>(step.length);
  code.forget_constants();
  if (!step.real) return complex_fft(code, input, length, step.direction);
  return step.direction == Direction::forward ? real_forward(code, input, length)
                                              : real_inverse(code, input, length);
}

Source remapped(ThreadCode& code, const Source& input, const AxisMap& map, double scale) {
  return [&code, input, map, scale](const std::vector<Places>& wanted) {
    std::vector<Places> sources = wanted;
    for (Places& places : sources) places = moved(places, [&](int i) { return map.source(i); });
    std::vector<Value> values = input(sources);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Value scaled = code.select(wanted[i], sources[i], values[i]) * scale;
      values[i] = {code.settled(scaled.real), code.settled(scaled.imaginary)};
    }
    return values;
  };
}

/// Places for `length` new values, each in the thread that holds its `origin`, if that spreads them evenly.
/// Those of one origin take their slots in rising or in falling order.
std::vector<Places> beside_origins(const ThreadCode& code, const Line& line, int length,
                                   const std::function<Index(int)>& origin, bool falling = false) {
  const int threads = code.shape().threads_per_line;
  const std::vector<std::pair<int, int>> owners = line.owners();
  std::vector<int> uses(owners.size());
  std::map<std::pair<int, int>, Places> slots;
  int zeros = 0;
  for (int count = 0; count < length; ++count) {
    const int index = falling ? length - 1 - count : count;
    const Index from = origin(index);
    const std::pair key =
        from < 0 ? std::pair(-1, zeros / threads) : std::pair(uses[from]++, owners[from].first);
    slots.try_emplace(key, threads, -1).first->second[from < 0 ? zeros++ % threads : owners[from].second] =
        index;
  }
  if (std::ssize(slots) > 2 * ceil_div(length, threads) + std::ssize(line.places))
    return code.in_order(length);
  std::vector<Places> places;
  places.reserve(slots.size());
  for (const auto& slot : slots) places.push_back(slot.second);
  return places;
}

/// One real number for each place, as `mix_of` makes it from the real numbers of `input`.
std::vector<Number> mixed(ThreadCode& code, const Source& input, bool is_complex_input,
                          const std::vector<Places>& wanted, const std::function<Mix<double>(int)>& mix_of) {
  const auto term = [&](int index, bool is_second) {
    const Mix<double> mix = mix_of(index);
    const bool is_one = mix.first == mix.second;
    return is_second ? std::pair(mix.second, is_one ? 0 : mix.second_weight)
                     : std::pair(mix.first, mix.first_weight + (is_one ? mix.second_weight : 0));
  };
  std::vector<Places> numbers;
  std::vector<Places> elements;
  for (const Places& places : wanted) {
    for (const bool is_second : {false, true}) {
      numbers.push_back(moved(places, [&](int index) {
        const auto [number, weight] = term(index, is_second);
        return weight != 0 ? number : -1;
      }));
      elements.push_back(
          moved(numbers.back(), [&](int number) { return is_complex_input ? number / 2 : number; }));
    }
  }
  const std::vector<Value> values = input(elements);
  // The compiler would put off loads until their weights are there, and so wait for memory several times.
  if (count_of(numbers[1]) + count_of(numbers.back()) > 0) code.await_loads();
  std::vector<Number> results;
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    std::array<Number, 2> parts;
    std::array<Number, 2> weights;
    for (const int i : {0, 1}) {
      const Places& at = numbers[2 * slot + i];
      const Value& value = values[2 * slot + i];
      const bool is_imaginary = is_complex_input && std::ranges::max(at) % 2 == 1;
      parts[i] = code.select(wanted[slot], at, is_imaginary ? value.imaginary : value.real);
      weights[i] =
          code.weight(only_where(wanted[slot], [&](int index) { return term(index, i == 1).second != 0; }),
                      [&](int index) { return term(index, i == 1).second; });
    }
    results.push_back(code.products(parts[0], weights[0], parts[1], weights[1]));
  }
  return results;
}

/// A cosine or sine transform of the real parts of `input`, which is already remapped and scaled.
Line trig_transform(ThreadCode& code, const Transform& step, const Source& input) {
  TrigRule rule = step.trig_rule();
  rule.scale = 1;
  rule.before = {rule.n, rule.n};
  const int parts = rule.type >= 3 ? 2 : 1;
  const Source fft_input = [&](const std::vector<Places>& wanted) {
    std::vector<Places> numbers;
    for (const Places& places : wanted) {
      for (int part = 0; part < parts; ++part)
        numbers.push_back(moved(places, [&](int i) { return parts * i + part; }));
    }
    const std::vector<Number> mixes =
        mixed(code, input, false, numbers, [&](int i) { return rule.into_fft<double>(i); });
    std::vector<Value> values(wanted.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = {mixes[parts * i], parts == 2 ? mixes[2 * i + 1] : Number()};
    return values;
  };
  const Line fft = plain_fft(code, step.inner_fft(), fft_input);

  const bool is_complex_fft = rule.type != 3;
  std::vector<Mix<double>> mixes(rule.after.to);
  for (Index i = 0; i < rule.after.to; ++i) mixes[i] = rule.out_of_fft<double>(i);
  const auto origin = [&](int i) {
    return mixes[i].first_weight == 0 ? -1 : mixes[i].first / (is_complex_fft ? 2 : 1);
  };
  Line line{beside_origins(code, fft, static_cast<int>(rule.after.to), origin, rule.sine)};
  for (const Number& number :
       mixed(code, code.source_of(fft), is_complex_fft, line.places, [&](int i) { return mixes[i]; }))
    line.values.push_back({number});
  return line;
}

}  // namespace

Line transformed(ThreadCode& code, const Transform& step, const Source& input, bool is_complex_input) {
  const Source prepared = remapped(code, input, step.before, step.scale);
  if (step.is_dft()) {
    Line line = plain_fft(code, step, prepared);
    if (step.after.is_identity()) return line;
    const std::vector<Places> places = beside_origins(code, line, static_cast<int>(step.after.to),
                                                      [&](int i) { return step.after.source(i); });
    return {places, remapped(code, code.source_of(line), step.after, 1)(places)};
  }
  Line line = trig_transform(code, step, prepared);
  if (!is_complex_input) return line;
  const Line imaginary = trig_transform(code, step, [&](const std::vector<Places>& wanted) {
    std::vector<Value> values = prepared(wanted);
    for (Value& value : values) value = {value.imaginary};
    return values;
  });
  for (std::size_t slot = 0; slot < line.values.size(); ++slot)
    line.values[slot].imaginary = imaginary.values[slot].real;
  return line;
}

}  // namespace bigfft::detail::lines
