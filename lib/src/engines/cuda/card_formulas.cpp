#include "engines/cuda/card_formulas.hpp"

#include "engines/cuda/tile_kernels.hpp"

namespace bigfft::detail {

CardFormulas::CardFormulas(const Gpu& gpu, const Job& job) : gpu_(gpu), job_(job) {
  Index sums = 0;
  for (const Step& step : job.steps) {
    std::optional<Formula>& formula = formulas_.emplace_back();
    const auto* pointwise = step.as<Pointwise>();
    const auto* reduce = step.as<Reduce>();
    if (reduce == nullptr && (pointwise == nullptr || pointwise->copies)) continue;
    const auto inputs = static_cast<int>(step.inputs.size());
    const expr::Kernel kernel = reduce != nullptr ? expr::Kernel(reduce->reduction, inputs, job.rank())
                                                  : expr::Kernel(pointwise->formula, inputs, job.rank());
    formula = {kernel, CompiledKernel(kernel.source(), expr::Kernel::name), sums};
    if (reduce != nullptr) sums += expr::doubles_on_card(reduce->reduction);
  }
}

void CardFormulas::begin(std::byte* memory, std::span<double> numbers) {
  sums_ = reinterpret_cast<double*>(memory);
  numbers_ = numbers;
  for (std::size_t index = 0; index < formulas_.size(); ++index) {
    std::optional<Formula>& formula = formulas_[index];
    if (!formula) continue;
    if (!numbers.empty()) formula->kernel.set_numbers(numbers);
    const auto* reduce = job_.steps[index].as<Reduce>();
    if (reduce == nullptr) continue;
    const OnDevice on(gpu_.number);
    const std::vector<double> edges = reduce->reduction.edges.evaluate(numbers);
    double* sums = sums_ + formula->sums_at;
    const Index count = expr::doubles_on_card(reduce->reduction) - std::ssize(edges);
    check(cudaMemsetAsync(sums, 0, count * sizeof(double), gpu_.stream), "clear the sums");
    if (edges.empty()) continue;
    check(cudaMemcpyAsync(sums + count, edges.data(), edges.size() * sizeof(double), cudaMemcpyHostToDevice,
                          gpu_.stream),
          "send the edges of shells");
    check(cudaStreamSynchronize(gpu_.stream), "send the edges of shells");
  }
}

void CardFormulas::queue(int step, const std::vector<View>& views) const {
  std::vector<int> arrays = job_.steps[step].inputs;
  const std::vector<int>& outputs = job_.steps[step].outputs;
  const std::optional<Formula>& formula = formulas_[step];
  if (!formula) {
    if (views[arrays[0]].data != views[outputs[0]].data)
      remap(views[arrays[0]], views[outputs[0]], gpu_.stream);
    return;
  }
  const Box& box = views[outputs.empty() ? arrays[0] : outputs[0]].box;
  arrays.insert(arrays.end(), outputs.begin(), outputs.end());
  expr::Kernel::Launch launch =
      formula->kernel.launch(views_of(arrays, views), box, sums_ + formula->sums_at);
  formula->code.launch(launch.blocks, expr::Kernel::block_threads, launch.argument.data(), gpu_.stream);
}

void CardFormulas::end() const {
  for (std::size_t index = 0; index < formulas_.size(); ++index) {
    const auto* reduce = job_.steps[index].as<Reduce>();
    if (reduce == nullptr) continue;
    const OnDevice on(gpu_.number);
    const expr::Reduction& reduction = reduce->reduction;
    std::vector<double> states(expr::states_on_card(reduction) * reduction.sums());
    check(cudaMemcpyAsync(states.data(), sums_ + formulas_[index].value().sums_at,
                          states.size() * sizeof(double), cudaMemcpyDeviceToHost, gpu_.stream),
          "fetch the sums");
    check(cudaStreamSynchronize(gpu_.stream), "fetch the sums");
    for (std::size_t at = 0; at < states.size(); at += reduction.sums())
      reduction.merge(&numbers_[reduce->first], &states[at]);
  }
}

}  // namespace bigfft::detail
