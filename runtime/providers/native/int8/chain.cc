// Plans layers on bytes that run in strips.
#include <string>

#include "nnacl/drivers/int8_chain.h"
#include "runtime/providers/native/conv/stage.h"
#include "runtime/providers/native/int8/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using drivers::Int8Layer;

double WorkOfAll(Layers layers) {
  double work = 0;
  for (const Layer& layer : layers) work += WorkOfInt8Layer(*layer.step, layer.geometry, layer.multiplies);
  return work;
}

class Int8Chain final : public Driven<drivers::Int8Chain> {
 public:
  Int8Chain(Layers layers, const Target& target) : Driven("", target, WorkOfAll(layers)) {
    steps = layers.size();
    const std::span stages = NewTable<Stage>(std::ssize(layers));
    Target one_thread = target;
    one_thread.threads = 1;
    size_t layer_scratch = 0;
    for (size_t i = 0; i < steps; ++i) {
      const DrivenKernel& part = *parts_.emplace_back(Plan(layers[i], one_thread, stages[i]));
      for (const Tensor* operand : part.operands()) AddOperands({operand});
      label_.append(i == 0 ? "" : "+").append(part.name);
      flops += part.flops;
      layer_scratch = std::max(layer_scratch, part.scratch_size);
      if (i + 1 < steps) unstored.push_back(layers[i].step->outputs[0]);
    }
    name = label_.c_str();
    ReserveBytes(*this, static_cast<int64_t>(layer_scratch));

    const int64_t height = layers.back().geometry.y.output;
    driver.stages = stages;
    driver.rows = Partition(height, min_tasks_);
    const int64_t band_rows = EvenBandRows(driver.rows, BandRows(layers, target));
    driver.band_operations = static_cast<int64_t>(std::min(flops / CeilDiv(height, band_rows), 0x1p30));
    ForEachNeed(layers, band_rows, true, [&](size_t i, int64_t rows) {
      stages[i].window = RowsOf(layers[i].geometry, static_cast<int>(i), rows);
      if (i + 1 < steps) stages[i].buffer = ReserveBytes(*this, stages[i].window.capacity);
    });
  }

 private:
  using Stage = drivers::Int8Chain::Stage;

  // Gives the stage its driver, whose tables the result owns.
  static std::unique_ptr<DrivenKernel> Plan(const Layer& layer, const Target& target, Stage& stage) {
    if (!layer.multiplies) {
      auto kernel = MakeInt8Window(*layer.step, layer.geometry, target);
      stage.sliding = {&kernel->driver, 1};
      return kernel;
    }
    auto kernel = MakeInt8Gemm(*layer.step, Flattened(layer.geometry), target);
    stage.product = {&kernel->driver, 1};
    stage.split = kernel->driver.layer.geometry.y.output / layer.geometry.y.output;
    return kernel;
  }

  static drivers::StageRows RowsOf(const Geometry& geometry, int index, int64_t band_rows) {
    const auto operand = [&](int which) { return static_cast<int16_t>(index * Int8Layer::kOperands + which); };
    drivers::StageRows rows = StageOf(geometry, band_rows);
    rows.first_operand = operand(0);
    rows.x = operand(Int8Layer::kX);
    rows.y = operand(Int8Layer::kY);
    rows.capacity = band_rows * rows.row_bytes;
    return rows;
  }

  std::vector<std::unique_ptr<DrivenKernel>> parts_;
  std::string label_;
};

}  // namespace

std::unique_ptr<Kernel> MakeInt8Chain(Layers layers, const Target& target) {
  return std::make_unique<Int8Chain>(layers, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
