#include "engines/cuda/card_launcher.hpp"

#include <algorithm>
#include <set>

#include "engines/cuda/tile_kernels.hpp"
#include "expr/cuda/nvrtc.hpp"

namespace bigfft::detail {

View as_on_link(const View& slot, const Pieces& pieces) {
  const auto host =
      std::ranges::find_if(pieces, [](const View& piece) { return piece.place != Place::device; });
  if (host == pieces.end()) return slot;
  const std::vector<int> order = memory_order(*host);
  View view = slot;
  if (is_integer(host->type)) view.type = host->type;
  view.strides =
      picked(dense_strides(picked(slot.box.shape(), order), size_of(view.type)), inverse_order(order));
  return view;
}

Index* misfits_after(const View& linked) {
  return reinterpret_cast<Index*>(linked.data + round_up(linked.bytes(), sizeof(Index)));
}

CardLauncher::CardLauncher(Gpu& gpu, const Pass& pass, const LoweredPass& lowered, ThreadPool& threads)
    : gpu_(gpu), pass_(pass), lowered_(lowered), sums_at_{0} {
  for (const Step& step : pass.job.steps) {
    const auto* reduce = step.as<Reduce>();
    sums_at_.push_back(sums_at_.back() + (reduce != nullptr ? expr::doubles_on_card(reduce->reduction) : 0));
  }
  for (const LaunchList& list : lowered.lists) {
    for (const Launch& launch : list.launches) {
      if (const FftShape* shape = launch.fft_shape()) plans_[*shape] = gpu.plans.get(*shape);
      if (const auto* step = std::get_if<Launch::OfStep>(&launch.action)) add_formula(step->index);
      if (const auto* lines = std::get_if<Launch::Lines>(&launch.action))
        line_kernels_.insert({lines, {CardLines::plan(lines->work, gpu.line_rules.limits).value()}});
    }
  }

  std::set<std::string> distinct;
  for (const auto& [index, formula] : formulas_) distinct.insert(formula.kernel.source());
  for (const auto& [launch, lines] : line_kernels_) distinct.insert(lines.kernel.source());
  const std::vector<std::string> sources(distinct.begin(), distinct.end());
  const int capability = compute_capability(gpu.number);
  threads.for_each(std::ssize(sources), [&](Index at) { expr::compiled(sources[at], capability); });
  for (auto& [index, formula] : formulas_) formula.code = {formula.kernel.source(), expr::Kernel::name};
  for (auto& [launch, lines] : line_kernels_)
    lines.code = {lines.kernel.source(), CardLines::name, lines.kernel.shared_bytes()};
}

void CardLauncher::add_formula(int index) {
  const Step& step = pass_.job.steps[index];
  const auto inputs = static_cast<int>(step.inputs.size());
  if (const auto* reduce = step.as<Reduce>())
    formulas_.insert({index, {{reduce->reduction, inputs, pass_.job.rank()}}});
  if (const auto* pointwise = step.as<Pointwise>(); pointwise != nullptr && !pointwise->copies)
    formulas_.insert({index, {{pointwise->formula, inputs, pass_.job.rank()}}});
}

void CardLauncher::begin(std::byte* memory, std::span<double> numbers) {
  memory_ = memory;
  numbers_ = numbers;
  for (auto& [index, formula] : formulas_) {
    if (!numbers.empty()) formula.kernel.set_numbers(numbers);
  }
  for (int index = 0; index < std::ssize(pass_.job.steps); ++index) {
    const auto* reduce = pass_.job.steps[index].as<Reduce>();
    if (reduce == nullptr) continue;
    const OnDevice on(gpu_.number);
    const std::vector<double> edges = reduce->reduction.edges.evaluate(numbers);
    const Index count = expr::doubles_on_card(reduce->reduction) - std::ssize(edges);
    check(cudaMemsetAsync(sums_of(index), 0, count * sizeof(double), gpu_.stream), "clear the sums");
    if (edges.empty()) continue;
    check(cudaMemcpyAsync(sums_of(index) + count, edges.data(), edges.size() * sizeof(double),
                          cudaMemcpyHostToDevice, gpu_.stream),
          "send the edges of shells");
    check(cudaStreamSynchronize(gpu_.stream), "send the edges of shells");
  }
}

void CardLauncher::end() const {
  for (int index = 0; index < std::ssize(pass_.job.steps); ++index) {
    const auto* reduce = pass_.job.steps[index].as<Reduce>();
    if (reduce == nullptr) continue;
    const OnDevice on(gpu_.number);
    const expr::Reduction& reduction = reduce->reduction;
    std::vector<double> states(expr::states_on_card(reduction) * reduction.sums());
    check(cudaMemcpyAsync(states.data(), sums_of(index), states.size() * sizeof(double),
                          cudaMemcpyDeviceToHost, gpu_.stream),
          "fetch the sums");
    check(cudaStreamSynchronize(gpu_.stream), "fetch the sums");
    for (std::size_t at = 0; at < states.size(); at += reduction.sums())
      reduction.merge(&numbers_[reduce->first], &states[at]);
  }
}

void CardLauncher::transfer(const Port& port, const Pieces& pieces, const View& slot, std::byte* spare) {
  const View linked = lowered_.streams ? as_on_link(slot, pieces) : slot;
  const bool converts = !same_layout(linked, slot);
  View between = slot;
  between.data = spare;
  if (converts && !port.written) {
    remap(linked, between, gpu_.stream);
    remap(between, slot, gpu_.stream);
  }
  for (const View& piece : pieces) {
    const View part = slot.part(piece.box);
    const View& from = port.written ? part : piece;
    const View& to = port.written ? piece : part;
    if (piece.place == Place::device) {
      remap(from, to, gpu_.stream);
    } else if (!lowered_.streams) {
      copy_with_host(from, to, port.written);
    }
  }
  if (!converts || !port.written) return;
  remap(slot, between, gpu_.stream);
  if (!is_integer(linked.type)) return remap(between, linked, gpu_.stream);
  Index* misfits = misfits_after(linked);
  clear(reinterpret_cast<std::byte*>(misfits), 2 * sizeof(Index));
  for (const View& piece : pieces)
    round_to_integers(between.part(piece.box), linked.part(piece.box), misfits, gpu_.stream);
}

void CardLauncher::copy_with_host(const View& from, const View& to, bool download) const {
  if (!pass_.device_arrays)
    return download ? gpu_.link->download(from, to, gpu_.stream) : gpu_.link->upload(from, to, gpu_.stream);
  if (from.type != to.type)
    remap(to, to, gpu_.stream, 1, 0, {.from = to.box.extent(0), .to = to.box.extent(0), .filled = 0});
  copy_unstaged(from, to, gpu_.stream);
}

void CardLauncher::rearrange(const View& from, const View& to, double scale, int axis, const AxisMap& map) {
  remap(from, to, gpu_.stream, scale, axis, map);
}

void CardLauncher::mix(const View& from, const View& to, int axis, const TrigRule& rule, bool into_fft) {
  queue_mix(from, to, axis, rule, into_fft, gpu_.stream);
}

void CardLauncher::make_hermitian(const View& spectrum, const Launch::HermitianEnds& ends) {
  make_ends_hermitian(spectrum, ends.axis, ends.length, ends.others, gpu_.stream);
}

void CardLauncher::clear(std::byte* data, Index bytes) {
  check(cudaMemsetAsync(data, 0, bytes, gpu_.stream), "clear a tile");
}

void CardLauncher::fft(const FftShape& shape, Direction direction, std::byte* from, std::byte* to) {
  plans_.at(shape)->run(from, to, direction, memory_ + lowered_.workspace_offset, gpu_.stream);
}

void CardLauncher::step(int index, const std::vector<View>& views) {
  const Step& step = pass_.job.steps[index];
  if (step.as<Map>()) return call_function(pass_.job, step, views, gpu_.stream);
  const auto formula = formulas_.find(index);
  if (formula == formulas_.end()) {
    const View& from = views[step.inputs[0]];
    if (const View& to = views[step.outputs[0]]; from.data != to.data) remap(from, to, gpu_.stream);
    return;
  }
  std::vector<int> arrays = step.inputs;
  arrays.insert(arrays.end(), step.outputs.begin(), step.outputs.end());
  const Box& box = views[step.outputs.empty() ? arrays[0] : step.outputs[0]].box;
  auto [blocks, argument] = formula->second.kernel.launch(views_of(arrays, views), box, sums_of(index));
  formula->second.code.launch(blocks, expr::Kernel::block_threads, argument.data(), gpu_.stream);
}

void CardLauncher::lines(const Launch::Lines& lines, const std::vector<View>& views) {
  std::vector<double*> sums;
  for (const int index : lines.steps) {
    if (pass_.job.steps[index].as<Reduce>()) sums.push_back(sums_of(index));
  }
  const auto& [kernel, code] = line_kernels_.at(&lines);
  auto [blocks, argument] = kernel.launch(views, numbers_, sums);
  code.launch(blocks, kernel.block_threads(), argument.data(), gpu_.stream);
}

}  // namespace bigfft::detail
