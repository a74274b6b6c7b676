#include "runtime/providers/native/int8/on_bands.h"

#include "nnacl/core/strided.h"
#include "nnacl/drivers/column_softmax.h"
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/conv/chain.h"
#include "runtime/providers/native/int8/scaling.h"
#include "runtime/providers/native/ops/reduce.h"
#include "runtime/providers/native/ops/resize.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using Steps = std::span<const Step>;

// A band and its results share L1.
constexpr int64_t kElementsPerBand = 2048;

int64_t RowsPerBand(int64_t row_size) { return std::max<int64_t>(kElementsPerBand / row_size, 1); }

class OnBands : public NativeKernel {
 public:
  nnacl::Status Run(const Workspace& workspace) final {
    return ForRanges(workspace, rows_, [&](int64_t begin, int64_t end, float* scratch) {
      for (; begin < end; begin += band_rows_) Compute({begin, std::min(begin + band_rows_, end)}, scratch);
    });
  }

 protected:
  OnBands(const char* kernel_name, Steps run, const Target& target)
      : NativeKernel(kernel_name, target,
                     (kMoveWork + run[1].op->cycles) *
                         static_cast<double>(std::max(run[0].outputs[0]->count(), run[1].outputs[0]->count()))),
        run_(run),
        call_(run[1].call()) {
    steps = run.size();
    reported_step = 1;
    for (const Step& step : run.first(steps - 1)) unstored.push_back(step.outputs[0]);
  }

  // Cuts the work into bands of rows, and sets room aside for the floats of the largest.
  void CutIntoBands(int64_t rows, int64_t band_rows, int64_t inputs, int64_t results) {
    rows_ = rows;
    band_rows_ = band_rows;
    inputs_ = Reserve(inputs);
    results_ = Reserve(quantizes() ? results : 0);
  }

  virtual void Compute(Range rows, float* scratch) const = 0;

  // Some elements of the input, which come to lie `place` into the band.
  float* Read(int64_t first, int64_t count, float* scratch, int64_t place = 0) const {
    float* floats = scratch + inputs_ + place;
    kernels_.Dequantize(run_[0].inputs[0]->data<uint8_t>() + first * input_codes_.size(),
                        ScalesOf(run_[0], input_codes_), 1, count, floats);
    return floats;
  }

  // Where to compute the results from `first` on. Then Write them.
  float* Results(int64_t first, float* scratch) const {
    return quantizes() ? scratch + results_ : call_.output().data<float>() + first;
  }

  void Write(int64_t first, int64_t count, float* scratch) const {
    if (!quantizes()) return;
    float* floats = scratch + results_;
    if (const Step& last = run_[steps - 2]; last.op->type == PrimType_Activation)
      kernels_.Activate(nnacl::ActivationOf(last.call()), {floats, count}, {floats, count, 1, count});
    kernels_.Quantize(floats, ScalesOf(run_.back(), result_codes_), 1, count,
                      run_.back().outputs[0]->data<uint8_t>() + first * result_codes_.size());
  }

  const nnacl::Call& call() const { return call_; }

 private:
  static nnacl::QuantizationParameters ScalesOf(const Step& step, drivers::Codes codes) {
    const Tensor* zero_point = step.call().optional_input(2);
    return codes.With(step.inputs[1]->data<float>(), 0, zero_point ? zero_point->data_ : nullptr);
  }

  bool quantizes() const { return steps > 2; }

  const Steps run_;
  const nnacl::Call call_;
  const drivers::Codes input_codes_ = CodesOf(run_.front()).value_or(drivers::Codes()),
                       result_codes_ = CodesOf(run_.back()).value_or(drivers::Codes());
  int64_t rows_ = 0, band_rows_ = 1;
  // Places in scratch memory.
  int64_t inputs_ = 0, results_ = 0;
};

// Along the last axis.
class SoftmaxOnBands final : public OnBands {
 public:
  SoftmaxOnBands(Steps run, const nnacl::Lines& lines, const Target& target)
      : OnBands("quantized_softmax", run, target) {
    const int64_t rows = std::min(RowsPerBand(lines.length), lines.count), band = rows * lines.length;
    is_short_ = 2 * lines.length <= kernels_.lanes;
    Reserve(is_short_ ? rows : 0);
    softmax_ = {.length = lines.length,
                .step = 1,
                .logarithm = call().type() == PrimType_LogSoftmax,
                .columns = rows,
                .blocks_per_run = 1,
                .weights = Reserve(is_short_ ? band : 0),
                .transposed = Reserve(is_short_ ? band : 0)};
    CutIntoBands(lines.count, rows, band, band);
  }

 private:
  void Compute(Range rows, float* scratch) const override {
    const int64_t length = softmax_.length, first = rows.begin * length, count = rows.size() * length;
    float *x = Read(first, count, scratch), *y = Results(first, scratch);
    if (is_short_) {
      drivers::ColumnSoftmax side_by_side = softmax_;
      side_by_side.lines = rows.size();
      side_by_side.Run({microkernels_, std::array<const void*, 2>{x, y}.data(), scratch});
    } else {
      kernels_.Softmax({x, length}, {y, length, rows.size(), length}, softmax_.logarithm);
    }
    Write(first, count, scratch);
  }

  bool is_short_;
  drivers::ColumnSoftmax softmax_;
};

// Along the last axis.
class ArgExtremeOnBands final : public OnBands {
 public:
  ArgExtremeOnBands(Steps run, const nnacl::Lines& lines, const Target& target)
      : OnBands("quantized_arg_extreme", run, target), length_(lines.length) {
    CutIntoBands(lines.count, RowsPerBand(length_), RowsPerBand(length_) * length_, 0);
  }

 private:
  void Compute(Range rows, float* scratch) const override {
    kernels_.FindExtremeOfEachRow(
        {Read(rows.begin * length_, rows.size() * length_, scratch), length_}, rows.size(), length_,
        {call().type() == PrimType_ArgMinFusion, last_, call().output().data<int64_t>() + rows.begin, nullptr});
  }

  const int64_t length_;
  const bool last_ = call().Get(nnacl::kLastIndex);
};

// The middle axis of [outer, length, inner]. One that is too long for a band goes in chunks, and then their results do.
// Lines that are too wide for one go in blocks of columns.
class ReduceOnBands final : public OnBands {
 public:
  ReduceOnBands(Steps run, const drivers::ReductionPass& whole, const Target& target)
      : OnBands("quantized_reduce", run, target), length_(whole.length), inner_(whole.inner) {
    const int64_t rows = chunk_ < length_ ? 1 : RowsPerBand(length_ * inner_);
    partial_ = Reserve(CeilDiv(length_, chunk_) * columns_);
    CutIntoBands(whole.outer * blocks_, rows, rows * chunk_ * columns_, rows * columns_);
  }

 private:
  static constexpr int64_t kMinChunk = 16;

  void Compute(Range rows, float* scratch) const override {
    const int64_t outer = rows.begin / blocks_, column = rows.begin % blocks_ * columns_,
                  columns = std::min(columns_, inner_ - column), first = outer * inner_ + column;
    const auto read = [&](int64_t line, int64_t lines) {
      const int64_t start = (outer * length_ + line) * inner_ + column;
      if (blocks_ == 1) return Read(start, lines * inner_, scratch);
      for (int64_t i = 1; i < lines; ++i) Read(start + i * inner_, columns, scratch, i * columns);
      return Read(start, columns, scratch);
    };
    const auto reduce = [&](const float* x, int64_t length, bool is_first_pass, bool is_last_pass, float* y) {
      const float scale = is_last_pass && mode_ == nnacl::ReduceMode::kMean ? 1 / static_cast<float>(length_) : 1;
      drivers::Reduce<float>::RunPass(
          {microkernels_, nullptr, nullptr},
          {rows.size(), length, columns, length, Partition(columns, 1), ReductionOf(mode_, is_first_pass), scale}, x,
          y);
    };
    float* y = Results(first, scratch);
    if (chunk_ == length_) {
      reduce(read(0, rows.size() * length_), length_, true, true, y);
    } else {
      for (int64_t done = 0; done < length_; done += chunk_) {
        const int64_t length = std::min(chunk_, length_ - done);
        reduce(read(done, length), length, true, false, scratch + partial_ + done / chunk_ * columns);
      }
      reduce(scratch + partial_, CeilDiv(length_, chunk_), false, true, y);
    }
    Write(first, rows.size() * columns, scratch);
  }

  const nnacl::ReduceMode mode_ = call().Get(nnacl::kReduceMode);
  const int64_t length_, inner_;
  const int64_t columns_ = inner_ <= kElementsPerBand ? inner_ : kElementsPerBand / kMinChunk,
                blocks_ = CeilDiv(inner_, columns_),
                chunk_ = std::min(length_, std::max(RowsPerBand(columns_), kMinChunk));
  int64_t partial_;
};

// A band is one row of the result, so an image that shrinks has rows that are never read.
class ResizeOnBands final : public OnBands {
 public:
  ResizeOnBands(Steps run, std::unique_ptr<Driven<drivers::Resize>> plan, const Target& target)
      : OnBands("quantized_resize", run, target), plan_(std::move(plan)), resize_(plan_->driver) {
    Reserve(resize_.line);
    CutIntoBands(resize_.outer * std::ssize(resize_.down), 1, 2 * resize_.line, resize_.output_line());
  }

 private:
  void Compute(Range rows, float* scratch) const override {
    const int64_t height = std::ssize(resize_.down), image = rows.begin / height * resize_.image_size,
                  line = resize_.line, first = rows.begin * resize_.output_line();
    const nnacl::Blend& blend = resize_.down[rows.begin % height];
    if (blend.weight != 0) Read(image + blend.high, line, scratch, line);
    resize_.BlendRow(microkernels_, Read(image + blend.low, line, scratch), {0, line, blend.weight}, scratch,
                     Results(first, scratch));
    Write(first, resize_.output_line(), scratch);
  }

  const std::unique_ptr<Driven<drivers::Resize>> plan_;
  const drivers::Resize& resize_;
};

// Neighbouring bands both dequantise the rows where their windows overlap, so a band takes a share of L2.
class LayerOnBands final : public OnBands {
 public:
  LayerOnBands(Steps run, std::unique_ptr<Driven<drivers::Chain>> plan, const Target& target)
      : OnBands(run[1].op->type == PrimType_Conv2DFusion ? "quantized_conv" : "quantized_pool", run, target),
        plan_(std::move(plan)),
        geometry_(plan_->driver.layers[0].geometry) {
    flops = plan_->flops;
    work = std::max(work, plan_->work);
    threads = ThreadsFor(work, target);
    Reserve(static_cast<int64_t>(plan_->scratch_size) / kElementSize);
    const WindowAxis& y = geometry_.y;
    const int64_t fitting =
        target.caches.l2 / 8 / kElementSize / (geometry_.strides.row * y.stride + geometry_.out_row_size());
    const int64_t rows = std::min(std::max(fitting, CeilDiv(y.extent(), y.stride)), y.output);
    CutIntoBands(geometry_.batch * y.output, rows, std::min(InputsUnder(y, rows), y.input) * geometry_.strides.row,
                 rows * geometry_.out_row_size());
  }

 private:
  void Compute(Range rows, float* scratch) const override {
    const int64_t height = geometry_.y.output, image = rows.begin / height, border = (image + 1) * height;
    ComputeRows(image, {rows.begin % height, std::min(rows.end, border) - image * height}, scratch);
    if (rows.end > border) ComputeRows(image + 1, {0, rows.end - border}, scratch);
  }

  void ComputeRows(int64_t image, Range rows, float* scratch) const {
    const WindowAxis& y = geometry_.y;
    const int64_t top = FirstInput(y, rows.begin), row_size = geometry_.strides.row,
                  first = (image * y.output + rows.begin) * geometry_.out_row_size();
    const Range under{std::clamp<int64_t>(top, 0, y.input), std::min(top + InputsUnder(y, rows.size()), y.input)};
    // The layer is given the places where row 0 would be.
    const auto origin = [](const float* band, int64_t elements) {
      return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(band) - elements * sizeof(float));
    };
    std::array<const void*, drivers::kLayerOperands> operands{};
    std::ranges::transform(plan_->operands(), operands.begin(), ElementsOf);
    operands[drivers::kLayerX] = origin(
        Read((image * y.input + under.begin) * row_size, under.size() * row_size, scratch), under.begin * row_size);
    operands[drivers::kLayerY] = origin(Results(first, scratch), rows.begin * geometry_.out_row_size());
    plan_->driver.RunRows({microkernels_, operands.data(), scratch}, rows.begin, rows.end);
    Write(first, rows.size() * geometry_.out_row_size(), scratch);
  }

  const std::unique_ptr<Driven<drivers::Chain>> plan_;
  const Geometry& geometry_;
};

bool HasOneScale(const Step& step) { return CodesOf(step) && step.inputs[1]->count() == 1; }

// Whether the step's result is the next one's first input, and nothing else.
bool FeedsOnlyNext(Steps steps, size_t index) {
  if (index + 1 >= steps.size()) return false;
  const Step &step = steps[index], &next = steps[index + 1];
  return step.last_reader == next.index && next.inputs[0] == step.outputs[0] &&
         std::ranges::count(next.writers, step.index) == 1;
}

Steps RunOnBands(Steps steps) {
  if (!HasOneScale(steps[0]) || !FeedsOnlyNext(steps, 0) || steps[1].outputs[0]->count() == 0 ||
      steps[1].call().optional_output(1))
    return {};
  const size_t last = FeedsOnlyNext(steps, 1) && steps[2].op->type == PrimType_Activation ? 2 : 1;
  const bool quantizes =
      FeedsOnlyNext(steps, last) && steps[last + 1].op->type == PrimType_Quantize && HasOneScale(steps[last + 1]);
  return nnacl::IsContiguous(*steps[1].outputs[0]) ? steps.first(quantizes ? last + 2 : 2) : Steps();
}

template <typename Tuned>
std::unique_ptr<Kernel> BindLinesOnBands(Steps run, const Target& target) {
  const nnacl::Lines lines(*run[1].inputs[0], run[1].call().Get(nnacl::kAxis));
  return lines.step == 1 && lines.length < 1 << 30 ? std::make_unique<Tuned>(run, lines, target) : nullptr;
}

std::unique_ptr<Kernel> BindReduceOnBands(Steps run, const Target& target) {
  const nnacl::Call call = run[1].call();
  const drivers::ReductionPass whole = PlanPasses(call).front();
  const bool fits = IsTuned(call.Get(nnacl::kReduceMode)) && whole.outer * whole.inner == call.output().count();
  return fits ? std::make_unique<ReduceOnBands>(run, whole, target) : nullptr;
}

// One whose result stays in floats does better in a chain with the next.
std::unique_ptr<Kernel> BindLayerOnBands(Steps run, const Target& target) {
  if (run.size() == 2 || run[1].call().optional_input(nnacl::kLayerResidual)) return nullptr;
  Target one_thread = target;
  one_thread.threads = 1;
  std::unique_ptr<Driven<drivers::Chain>> plan = MakeSingleLayer(run[1], one_thread);
  if (!plan) return nullptr;
  const Geometry& geometry = plan->driver.layers[0].geometry;
  const bool is_row_major = geometry.strides.row == geometry.x.input * geometry.in_channels;
  return is_row_major ? std::make_unique<LayerOnBands>(run, std::move(plan), target) : nullptr;
}

}  // namespace

std::unique_ptr<Kernel> BindOnBands(std::span<const Step> steps, const Target& target) {
  const Steps run = target.is_standalone ? Steps() : RunOnBands(steps);
  if (run.empty()) return nullptr;
  const auto is = [&](PrimType type) __attribute__((always_inline)) {
    return nnacl::Enabled(type) && run[1].op->type == type;
  };
  if (is(PrimType_Softmax) || is(PrimType_LogSoftmax)) return BindLinesOnBands<SoftmaxOnBands>(run, target);
  if (is(PrimType_ArgMaxFusion) || is(PrimType_ArgMinFusion)) return BindLinesOnBands<ArgExtremeOnBands>(run, target);
  if (is(PrimType_ReduceFusion)) return BindReduceOnBands(run, target);
  if (is(PrimType_Resize)) {
    std::unique_ptr<Driven<drivers::Resize>> plan = MakeImageResize(run[1], target);
    return plan ? std::make_unique<ResizeOnBands>(run, std::move(plan), target) : nullptr;
  }
  // Other convolutions multiply bytes.
  const bool is_grouped_int16 =
      is(PrimType_Conv2DFusion) && run[0].inputs[0]->dtype() == DataType_Int16 && run[1].call().Get(nnacl::kGroups) > 1;
  return is_grouped_int16 || is(PrimType_AvgPoolFusion) || is(PrimType_MaxPoolFusion) ? BindLayerOnBands(run, target)
                                                                                      : nullptr;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
