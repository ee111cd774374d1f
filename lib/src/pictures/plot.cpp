#include "pictures/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <locale>
#include <utility>

namespace bigfft::detail {
namespace {

constexpr double width = 760;
constexpr double height = 480;
constexpr double left = 84;
constexpr double right = width - 28;
constexpr double top = 76;
constexpr double bottom = height - 64;

/// Escapes markup, replaces what XML cannot hold (control characters, bytes that are not UTF-8), and cuts
/// the text after `longest` characters.
std::string xml_text(const std::string& text, int longest) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::u8string bytes(text.begin(), text.end());
  const char8_t* const end = bytes.data() + bytes.size();
  std::string xml;
  for (const char8_t* at = bytes.data(); at != end;) {
    if (longest-- == 0) return xml + "&#x2026;";
    std::mbstate_t state{};
    char32_t code = 0;
    char32_t* filled = nullptr;
    const char8_t* next = at;
    utf8.in(state, at, end, next, &code, &code + 1, filled);
    at = std::max(next, at + 1);
    if (code < ' ' || (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF) code = 0xFFFD;
    const bool plain = code < 0x7F && code != '<' && code != '>' && code != '&';
    xml += plain ? std::string(1, static_cast<char>(code)) : fmt::format("&#x{:X};", std::uint32_t{code});
  }
  return xml;
}

/// Holds the decimal logarithms of a frequency and a value.
struct Point {
  double x = 0;
  double y = 0;
};

struct Curve {
  const char* label;
  const char* colour;
  std::vector<Point> points;
};

/// Leaves out what has no logarithm: zero frequency, and shells with no power.
std::vector<Point> logarithms(const std::vector<double>& frequencies, const std::vector<double>& values) {
  std::vector<Point> points;
  points.reserve(values.size());
  for (std::size_t shell = 0; shell < values.size(); ++shell) {
    const Point point{std::log10(frequencies[shell]), std::log10(values[shell])};
    if (std::isfinite(point.x) && std::isfinite(point.y)) points.push_back(point);
  }
  return points;
}

/// Whole decades, laid between two pixel positions.
struct Scale {
  double from_pixel = 0;
  double to_pixel = 0;
  int low = 0;
  int high = 1;
  int step = 1;  ///< Decades between labels.

  Scale(const std::array<Curve, 2>& curves, double Point::*coordinate, double from, double to)
      : from_pixel(from), to_pixel(to) {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const Curve& curve : curves) {
      for (const Point& point : curve.points) {
        least = std::min(least, point.*coordinate);
        most = std::max(most, point.*coordinate);
      }
    }
    if (least > most) return;
    step = 1 + static_cast<int>((most - least) / 9);
    low = step * static_cast<int>(std::floor(least / step));
    high = std::max(low + step, step * static_cast<int>(std::ceil(most / step)));
  }

  double pixel(double logarithm) const {
    return std::lerp(from_pixel, to_pixel, (logarithm - low) / (high - low));
  }
};

std::string text(double x, double y, const char* anchor, const std::string& content, const char* style = "") {
  return fmt::format(R"svg(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)svg"
                     "\n",
                     x, y, anchor, style, content);
}

std::string line(double x1, double y1, double x2, double y2, const char* colour, double thickness = 1) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\" stroke-width=\"{}\"/>\n", x1, y1,
                     x2, y2, colour, thickness);
}

/// The grid lines and labels of one axis.
std::string grid(const Scale& scale, bool horizontal) {
  const auto rule = [&](double logarithm, const char* colour) {
    const double at = scale.pixel(logarithm);
    return horizontal ? line(at, top, at, bottom, colour) : line(left, at, right, at, colour);
  };
  std::string svg;
  for (int decade = scale.low; decade <= scale.high; decade += scale.step) {
    const bool fine = scale.high - scale.low <= 6 && decade < scale.high;
    for (int digit = 2; fine && digit < 10; ++digit) svg += rule(decade + std::log10(digit), "#f0f1f4");
    svg += rule(decade, "#d5d8df");
    const std::string label = fmt::format(R"(10<tspan dy="-6" font-size="10">{}{}</tspan>)",
                                          decade < 0 ? "&#x2212;" : "", std::abs(decade));
    const double at = scale.pixel(decade);
    svg += horizontal ? text(at - 12, bottom + 22, "start", label) : text(left - 48, at + 5, "start", label);
  }
  return svg;
}

/// Of the points in one column of pixels only the extremes are drawn, so the file's size is bounded.
template <class AnyScale>
std::string draw(const Curve& curve, const AnyScale& x, const AnyScale& y) {
  std::string path;
  std::string dots;
  for (auto first = curve.points.begin(); first != curve.points.end();) {
    const double edge = std::floor(x.pixel(first->x)) + 1;
    const auto end = std::find_if(first, curve.points.end(), [&](Point p) { return x.pixel(p.x) >= edge; });
    const auto [lowest, highest] = std::ranges::minmax_element(first, end, {}, &Point::y);
    for (const auto point : {std::min(lowest, highest), std::max(lowest, highest)}) {
      path += fmt::format("{:.1f},{:.1f} ", x.pixel(point->x), y.pixel(point->y));
      if (lowest == highest) break;
    }
    if (end - first == 1 && (end == curve.points.end() || x.pixel(end->x) > edge + 6)) {
      dots +=
          fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"/>)", x.pixel(first->x), y.pixel(first->y));
    }
    first = end;
  }
  return fmt::format(
      "<polyline points=\"{0}\" fill=\"none\" stroke=\"{1}\" stroke-width=\"1.8\" "
      "stroke-linejoin=\"round\"/>\n"
      "<g fill=\"{1}\">{2}</g>\n",
      path, curve.colour, dots);
}

/// That of a result, as markup.
std::string unit_of(const Results& results, std::string_view name) {
  const auto found = std::ranges::find(results, name, &Result::name);
  std::string unit = found == results.end() ? "" : found->unit;
  if (unit.starts_with("1/")) unit.erase(0, 2);
  return unit == "um" ? "&#xB5;m" : xml_text(unit, 24);
}

/// The start of a plot: its canvas, its title and the names of its axes.
std::string page(const std::string& title, const char* quantity, const Results& results) {
  const std::string unit = unit_of(results, "frequency");
  const std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
      "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"14\" fill=\"#23272f\">\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
      width, height);
  return svg + text(left, 32, "start", title, R"( font-size="17" font-weight="bold")") +
         text((left + right) / 2, height - 16, "middle",
              "frequency (cycles per " + (unit.empty() ? "unit length" : unit) + ")") +
         text(-(top + bottom) / 2, 24, "middle", quantity, R"svg( transform="rotate(-90)")svg");
}

std::string frame() {
  return fmt::format("<path d=\"M{} {}H{}V{}H{}z\" fill=\"none\" stroke=\"#7b818d\"/>\n", left, top, right,
                     bottom, left);
}

struct LinearScale {
  double from_pixel;
  double to_pixel;
  double low;
  double high;

  double pixel(double value) const { return std::lerp(from_pixel, to_pixel, (value - low) / (high - low)); }
};

struct Columns {
  const Results& all;
  const std::vector<double>& frequency = all.get<std::vector<double>>("frequency");
  const std::vector<double>& power = all.get<std::vector<double>>("power");
  const std::vector<double>& total = all.get<std::vector<double>>("total");
  const std::vector<double>& correlation = all.get<std::vector<double>>("correlation");
  const Shape& modes = all.get<Shape>("modes");
};

/// The usual threshold for the resolution of two half-maps is marked.
std::string correlation_svg(const Columns& spectrum, const std::string& title) {
  constexpr double threshold = 0.143;
  Curve curve{"", "#2a5db0", {}};
  for (std::size_t shell = 1; shell < spectrum.frequency.size(); ++shell) {
    if (spectrum.modes[shell] > 0)
      curve.points.push_back({spectrum.frequency[shell], spectrum.correlation[shell]});
  }
  const int lowest_fifth =
      static_cast<int>(std::floor(5 * std::clamp(std::ranges::min(spectrum.correlation), -1.0, 0.0)));
  const LinearScale x{left, right, 0,
                      std::max(spectrum.frequency.back(), std::numeric_limits<double>::min())};
  const LinearScale y{bottom, top, lowest_fifth / 5.0, 1};
  std::string svg = page("Fourier shell correlation of " + xml_text(title, 30), "correlation", spectrum.all);
  for (int fifth = lowest_fifth; fifth <= 5; ++fifth) {
    const double row = y.pixel(fifth / 5.0);
    svg += line(left, row, right, row, "#d5d8df") +
           text(left - 10, row + 5, "end", fmt::format("{:.1f}", fifth / 5.0));
    if (fifth < 0) continue;
    const double frequency = x.high * (fifth / 5.0);
    svg += line(x.pixel(frequency), top, x.pixel(frequency), bottom, "#d5d8df") +
           text(x.pixel(frequency), bottom + 22, "middle", fmt::format("{:.3g}", frequency));
  }
  svg += line(left, y.pixel(threshold), right, y.pixel(threshold), "#d9622b", 1.5) +
         text(left + 8, y.pixel(threshold) + 16, "start", fmt::format("{}", threshold), R"( fill="#d9622b")");
  const double resolution = spectrum.all.get<double>("resolution");
  svg += text(left, top - 14, "start",
              resolution == 0
                  ? "never above the line"
                  : fmt::format("resolution {:.4g} {}{}", resolution, unit_of(spectrum.all, "resolution"),
                                1 / resolution > x.high * (1 - 1e-9) ? ", the limit of the shells" : ""));
  return svg + frame() + draw(curve, x, y) + "</svg>\n";
}

}  // namespace

std::string spectrum_svg(const Results& columns, const std::string& title) {
  const Columns spectrum{columns};
  if (!spectrum.correlation.empty()) return correlation_svg(spectrum, title);
  const std::array<Curve, 2> curves{
      {{"total of the shell", "#d9622b", logarithms(spectrum.frequency, spectrum.total)},
       {"power per mode", "#2a5db0", logarithms(spectrum.frequency, spectrum.power)}}};
  const Scale x(curves, &Point::x, left, right);
  const Scale y(curves, &Point::y, bottom, top);
  std::string svg = page("Power spectrum of " + xml_text(title, 40), "power, |X / n|&#xB2;", columns);
  if (curves[0].points.empty()) {
    svg += text((left + right) / 2, (top + bottom) / 2, "middle", "no power above zero frequency");
  } else {
    svg += grid(x, true) + grid(y, false);
  }
  svg += frame();
  double key = left;
  for (const Curve& curve : curves) {
    svg += draw(curve, x, y);
    svg += line(key, top - 19, key + 24, top - 19, curve.colour, 2.5) +
           text(key + 31, top - 14, "start", curve.label);
    key += 180;
  }
  return svg + "</svg>\n";
}

}  // namespace bigfft::detail
