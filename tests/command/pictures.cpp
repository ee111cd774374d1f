#include <png.h>

#include <algorithm>

#include <bigfft/operations.hpp>

#include "files/table.hpp"
#include "operations/shared/transform_job.hpp"
#include "pictures/plot.hpp"
#include "pictures/preview.hpp"
#include "sandbox.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;
using namespace bigfft::test;

namespace {

struct Picture {
  Shape size;  ///< Width, then height.
  std::vector<std::uint8_t> colours;

  explicit Picture(const std::string& png) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    REQUIRE(png_image_begin_read_from_memory(&image, png.data(), png.size()) != 0);
    image.format = PNG_FORMAT_RGB;
    size = {image.width, image.height};
    colours.resize(3 * product(size));
    REQUIRE(png_image_finish_read(&image, nullptr, colours.data(), 0, nullptr) != 0);
  }

  /// A pixel's brightness, from 0 to 255.
  double at(Index x, Index y) const {
    const std::uint8_t* rgb = &colours[3 * (y * size[0] + x)];
    return 0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2];
  }
};

Picture preview(const Sandbox& box, const std::string& job) {
  box.must("bigfft " + job + " --in in.h5 --out out.h5 --preview p.png --force");
  return Picture(box.read("p.png"));
}

}  // namespace

TEST_CASE("a spectrum's preview is centred, and the same for half, full and shifted output") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 32x31x30 --type float64");
  const Picture half = preview(box, "");
  // Three panels with 16 pixels to a cell. The first shows the wave of 0, 3 and 4 cycles, and its conjugate.
  REQUIRE(half.size == Shape{(30 + 30 + 31) * 16 + 2 * 8, 32 * 16});
  const auto cell = [&](Index y, Index x) { return half.at((15 + x) * 16, 8 + (15 + y) * 16); };
  CHECK(cell(3, 4) > 230);
  CHECK(cell(-3, -4) > 230);
  CHECK(cell(3, -4) < 140);
  for (const char* job : {"--shift", "--full", "--full --shift --host-memory 128K"}) {
    CAPTURE(job);
    CHECK((preview(box, job).colours == half.colours));
  }
}

TEST_CASE("a peak survives when several values share a pixel") {
  const Sandbox box;
  box.must("bigfft generate --out in.h5 --dims 32x1536 --type complex64");
  const Picture picture = preview(box, "");
  REQUIRE(picture.size == Shape{512, 32});
  CHECK(picture.at((768 + 4) / 3, 16 + 3) > 230);
  CHECK(picture.at((768 - 4) / 3, 16 - 3) < 140);
}

TEST_CASE("a field's preview shows its values in place") {
  const Sandbox box;
  Dataset ramp{{3, 4, 8}, Type::float32};
  for (int i = 0; i < 3 * 4 * 8; ++i) ramp.values.emplace_back(i / 32 == 1 ? i : -i);
  box.save("in.h5", ramp);
  const Picture batch = preview(box, "filter --gaussian 0 --axes 1,2");
  REQUIRE(batch.size == Shape{512, 256});
  for (int i = 1; i < 32; ++i)
    CHECK(batch.at(i % 8 * 64, i / 8 * 64) > batch.at((i - 1) % 8 * 64, (i - 1) / 8 * 64));
}

TEST_CASE("lines, single values and zeros have previews") {
  const Sandbox box;
  box.save("in.h5", {{1}, Type::float32, {2}});
  CHECK(preview(box, "").size == Shape{512, 256});
  box.save("in.h5", {{2, 2}, Type::complex64, {0, 0, 0, 0}});
  CHECK(preview(box, "").size == Shape{512, 512});
  box.must("bigfft generate --out in.h5 --force --dims 5000");
  CHECK(preview(box, "").size == Shape{512, 256});
  box.must("bigfft generate --out in.h5 --force --dims 5000x3");
  CHECK(preview(box, "--axes 0").size == Shape{32, 512});
}

TEST_CASE("the preview of a huge array is small, and reads little of it") {
  struct Zeros : Source {
    Index values = 0;
    Index largest = 0;
    Pieces read(const View& buffer) override {
      values += buffer.box.size();
      largest = std::max(largest, buffer.bytes());
      return {buffer};
    }
  } source;
  const Job job = transform_job(Problem{.shape = {1 << 14, 1 << 20}, .type = Type::float32});
  std::vector<std::byte> buffer(64);
  CHECK(Picture(render_preview(job, formats::SpectrumAttributes(), source, buffer)).size == Shape{512, 32});
  CHECK(source.values <= 16 * 512 * 32);
  CHECK(source.largest <= 64);
}

static Results table(const PowerSpectrum& shells) {
  return {{"frequency", shells.frequency},
          {"power", shells.power},
          {"total", shells.total},
          {"modes", shells.modes}};
}

TEST_CASE("the CSV's numbers read back exactly") {
  std::string csv;
  write_csv(table({{0, 0.1 + 0.2}, {0, 1.0 / 3}, {0, 5e-324}, {0, Index{1} << 40}}),
            [&](auto text) { csv += text; });
  CHECK(
      csv ==
      "frequency,power,total,modes\n0,0,0,0\n0.30000000000000004,0.3333333333333333,5e-324,1099511627776\n");
}

TEST_CASE("the plot places points on logarithmic axes and leaves out zeros") {
  const std::vector<double> power{5, 100, 0, 10, 1};
  CHECK_THAT(
      spectrum_svg(table({{0, 0.01, 0.05, 0.1, 1}, power, power, {1, 1, 0, 1, 1}}), ""),
      Says("points=\"84.0,76.0 408.0,246.0 732.0,416.0 \"") && Says("frequency (cycles per unit length)"));
  CHECK_THAT(spectrum_svg(table({{0, 1}, {1, 1}, {1, 1}, {1, 1}}), ""), Says("<circle") && !Says("nan"));
  CHECK_THAT(spectrum_svg(table({{0, 1}, {1, 0}, {1, 0}, {1, 1}}), ""),
             Says("no power above zero frequency"));
}

TEST_CASE("the plot stays small for many shells, and its title stays text") {
  PowerSpectrum spectrum;
  for (int shell = 0; shell < 100000; ++shell) {
    spectrum.frequency.push_back(shell);
    spectrum.total.push_back(std::pow(10.0, shell * 37 % 600 - 300));
  }
  spectrum.power = spectrum.total;
  const std::string svg = spectrum_svg(table(spectrum), "<a>&\x01\xff\xc3\xb6{}\xed\xa0\x80\xc3");
  CHECK(svg.size() < 50000);
  CHECK_THAT(svg, Says("of &#x3C;a&#x3E;&#x26;&#xFFFD;&#xFFFD;&#xF6;{}&#xFFFD;") && !Says("&#xD800;"));
}
