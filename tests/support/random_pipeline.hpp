#pragma once

#include <mutex>

#include "support/array.hpp"
#include "support/random.hpp"

namespace bigfft::test {

/// A random pipeline, with inputs and the outputs that a plain evaluation in memory gives.
class RandomPipeline {
 public:
  struct Values {
    Pipeline::Array array;
    Type type;
    Tensor tensor;
    double scale;  ///< What its norm would be if nothing cancelled.
  };
  /// What one map's function has been given.
  struct Sightings {
    std::mutex mutex;
    std::vector<int> counts;  ///< For each element.
    bool axes_were_whole = true;
  };

  RandomPipeline(Random& random, Index elements, int most_steps);

  const Pipeline& pipeline() const { return pipeline_; }
  const std::vector<Values>& inputs() const { return inputs_; }
  const std::vector<Values>& outputs() const { return outputs_; }
  const std::vector<std::shared_ptr<Sightings>>& sightings() const { return sightings_; }
  /// On the L2 norm of an output's error.
  double allowed_error(const Values& output) const;
  /// For each output, an input of its kind whose memory it may take, or -1.
  std::vector<int> random_aliases(Random& random) const;
  const std::string& text() const { return text_; }

 private:
  void add_input(Random& random);
  void add_transform(std::size_t from);
  void add_map(Random& random);
  /// Most often one of the latest arrays.
  std::size_t pick(Random& random) const;

  Pipeline pipeline_;
  std::vector<Values> arrays_;
  std::vector<Values> inputs_;
  std::vector<Values> outputs_;
  std::vector<std::shared_ptr<Sightings>> sightings_;
  std::string text_;
};

}  // namespace bigfft::test
