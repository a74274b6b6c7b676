#include "runtime/providers/native/conv/chain.h"

#include <string>

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Calls `visit(layer's index, its rows)` from the last layer back, for the rows that `rows` of the last one need.
template <typename Visit>
void ForEachNeed(Layers layers, int64_t rows, bool with_overlap, const Visit& visit) {
  for (size_t i = layers.size(); i-- > 0;) {
    const WindowAxis& y = layers[i]->geometry.y;
    rows = std::min(rows, y.output);
    visit(i, rows);
    rows = with_overlap ? InputsUnder(y, rows) : rows * y.stride;
  }
}

double WorkOf(Layers layers, int64_t rows = INT64_MAX) {
  double work = 0;
  ForEachNeed(layers, rows, true, [&](size_t i, int64_t needed) {
    const Geometry& geometry = layers[i]->geometry;
    // A sliding window loads about as often as it multiplies, and a narrow layer leaves lanes idle.
    const double depth = static_cast<double>(layers[i]->depth()) * (layers[i]->multiplies ? 0.5 : 1);
    const int64_t elements = geometry.batch * needed * geometry.x.output * RoundUp(geometry.out_channels, kPanelWidth);
    work += static_cast<double>(elements) * (depth + kMoveWork);
  });
  return work;
}

int64_t WeightCount(const Layer& layer) { return layer.depth() * layer.geometry.out_channels; }

// The rows of the ring that feeds bands of `rows`.
int64_t RingRows(const Layer& reader, int64_t rows) {
  return std::min(InputsUnder(reader.geometry.y, rows), reader.geometry.y.input);
}

// The tallest band of the last layer whose rows, in every layer, fit in a part of L2 together. The rest is for weights.
int64_t BandRows(Layers layers, const Target& target) {
  const auto footprint = [&](int64_t rows) {
    int64_t elements = 0;
    ForEachNeed(layers, rows, false, [&](size_t i, int64_t needed) {
      const Geometry& geometry = layers[i]->geometry;
      // A matrix product reads its input in passes.
      constexpr int64_t kPassChannels = 512;
      const int64_t channels = i == 0 ? std::min(geometry.in_channels, kPassChannels) : geometry.in_channels;
      elements += RingRows(*layers[i], needed) * geometry.x.input * channels;
    });
    constexpr int64_t kChannelsInFlight = 128;
    const Geometry& last = layers.back()->geometry;
    return kElementSize * (elements + rows * last.x.output * std::min(last.out_channels, kChannelsInFlight));
  };
  int64_t low = 0, high = layers.back()->geometry.y.output;
  while (low < high) {
    const int64_t middle = (low + high + 1) / 2;
    if (footprint(middle) <= target.caches.l2 / 2) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

class Chain final : public NativeKernel {
 public:
  Chain(std::vector<std::unique_ptr<Layer>> layers, const Target& target)
      : NativeKernel("", target, WorkOf(layers) + kMoveWork * static_cast<double>(WeightCount(*layers[0]))),
        layers_(std::move(layers)) {
    steps = layers_.size();
    for (const auto& layer : layers_) {
      label_ += label_.empty() ? layer->name : std::string("+") + layer->name;
      flops += 2.0 * static_cast<double>(layer->depth()) * static_cast<double>(layer->step.outputs[0]->count());
      if (layer != layers_.back()) unstored.push_back(layer->step.outputs[0]);
    }
    name = label_.c_str();
    last().epilogue.OfferResidual({&layers_[0]->step, steps}, *this);
    PrepareStages(CutIntoTasks(target));
  }

  nnacl::Status Run(const Workspace& workspace) override {
    last().epilogue.Begin(kernels_);
    const int64_t tasks_per_image = rows_.parts() * channels_.parts();
    return ForEach(workspace, last().geometry.batch * tasks_per_image, [&](int64_t task, Element* scratch) {
      const int64_t part = task % tasks_per_image;
      Walk(*this, workspace.pool, task / tasks_per_image, part / rows_.parts(), scratch)
          .Run(rows_.begin(part % rows_.parts()), rows_.end(part % rows_.parts()));
    });
  }

 private:
  struct Stage {
    int64_t band_rows;
    // Of the ring that it reads.
    int64_t ring_rows, ring_offset;
  };

  // One task: pulls a range of the last layer's rows through all the layers.
  class Walk {
   public:
    Walk(const Chain& chain, const ThreadPool& pool, int64_t image, int64_t channel_part, Element* scratch)
        : chain_(chain), pool_(pool), image_(image), channel_part_(channel_part), scratch_(scratch) {
      const size_t count = chain.layers_.size();
      for (size_t i = 0; i < count; ++i) {
        const Geometry& geometry = chain.layers_[i]->geometry;
        const Stage& stage = chain.stages_[i];
        rows_[i] = i > 0 ? Rows{scratch + stage.ring_offset, geometry.strides, stage.ring_rows}
                         : Rows{const_cast<Element*>(ElementsOf(chain.layers_[0]->step.inputs[0])) +
                                    image * geometry.batch_stride,
                                geometry.strides, geometry.y.input};
        done_[i] = 0;
      }
      const Geometry& last = chain.last().geometry;
      rows_[count] = {chain.last().step.outputs[0]->data<Element>() + image * last.y.output * last.out_row_size(),
                      {last.out_row_size()},
                      last.y.output};
    }

    void Run(int64_t begin, int64_t end) { Produce(chain_.layers_.size() - 1, begin, end); }

   private:
    // Sees to it that a layer's rows from `begin` up to `end` are at hand.
    void Produce(size_t index, int64_t begin, int64_t end) {
      const Layer& layer = *chain_.layers_[index];
      const Geometry& geometry = layer.geometry;
      const bool is_last = index + 1 == chain_.layers_.size();
      Rows& output = rows_[index + 1];
      if (int64_t& done = done_[index]; done <= begin) {
        done = begin;
        // Nothing in the ring is needed any more, so the band can lie in one piece.
        if (!is_last) output.origin = begin;
      }
      const int64_t first_channel = is_last ? chain_.channels_.begin(channel_part_) : 0;
      const int64_t end_channel = is_last ? chain_.channels_.end(channel_part_) : geometry.out_channels;
      for (int64_t& row = done_[index]; row < end;) {
        const int64_t stop = output.EndOfRun(row, std::min(end, row + chain_.stages_[index].band_rows));
        if (index > 0) {
          const int64_t first = FirstInput(geometry.y, row);
          Produce(index - 1, std::max<int64_t>(first, 0),
                  std::min(first + InputsUnder(geometry.y, stop - row), geometry.y.input));
        }
        // A single layer has a task for each band, but a chain has only a few.
        if (chain_.steps > 1 && pool_.Stopped((stop - row) * geometry.x.output * WeightCount(layer))) return;
        const int64_t pixel = (image_ * geometry.y.output + row) * geometry.x.output;
        layer.Compute({rows_[index], row, stop, first_channel, end_channel, output[row] + first_channel,
                       layer.epilogue.At(pixel, first_channel), scratch_ + chain_.layer_scratch_});
        row = stop;
      }
    }

    const Chain& chain_;
    const ThreadPool& pool_;
    int64_t image_, channel_part_;
    Element* scratch_;
    // What each layer reads, and then the output.
    std::array<Rows, kMaxChainLength + 1> rows_;
    std::array<int64_t, kMaxChainLength> done_;
  };

  const Layer& last() const { return *layers_.back(); }

  // Returns the rows of the last layer's bands.
  int64_t CutIntoTasks(const Target& target) {
    const Geometry& geometry = last().geometry;
    const int64_t height = geometry.y.output, ways = CeilDiv(min_tasks_, geometry.batch);
    int64_t band_rows = std::max<int64_t>(BandRows(layers_, target), 1), channel_parts = 1;
    if (steps > 1) {
      // Neighbouring parts both compute the rows where their windows overlap, so there are as few as can be.
      rows_ = Partition(height, ways);
    } else {
      if (last().multiplies) band_rows = std::max(band_rows, CeilDiv(kPixelsToRepayWeights, geometry.x.output));
      if (SharesOutChannels(geometry, last().multiplies, ways)) channel_parts = ways;
      rows_ = Partition(height, RoundUp(CeilDiv(height, band_rows), ways / channel_parts));
    }
    channels_ = Partition(geometry.out_channels, channel_parts, kPanelWidth);
    return CeilDiv(rows_.largest(), CeilDiv(rows_.largest(), band_rows));
  }

  void PrepareStages(int64_t band_rows) {
    int64_t layer_elements = 0;
    stages_.resize(steps);
    ForEachNeed(layers_, band_rows, false, [&](size_t i, int64_t rows) {
      const int64_t ring_rows = i == 0 ? 0 : RingRows(*layers_[i], rows);
      stages_[i] = {rows, ring_rows, Reserve(ring_rows * layers_[i]->geometry.strides.row)};
      layer_elements = std::max(layer_elements, layers_[i]->Prepare(rows, i > 0));
    });
    layer_scratch_ = Reserve(layer_elements);
  }

  std::vector<std::unique_ptr<Layer>> layers_;
  std::vector<Stage> stages_;
  std::string label_;
  Partition rows_, channels_;
  int64_t layer_scratch_ = 0;
};

}  // namespace

bool ChainsWell(Layers layers, const Target& target) {
  const int64_t band_rows = BandRows(layers, target);
  if (band_rows == 0) return false;
  int64_t weights = 0;
  for (const auto& layer : layers) weights += WeightCount(*layer);
  const int64_t min_pixels =
      weights * kElementSize <= target.caches.l2 / 4 ? 2 * KernelsOf(target).tile_rows : kPixelsToRepayWeights;
  bool repays = true;
  ForEachNeed(layers, band_rows, false, [&](size_t i, int64_t rows) {
    repays = repays && (!layers[i]->multiplies || rows * layers[i]->geometry.x.output >= min_pixels);
  });

  const Geometry& last = layers.back()->geometry;
  const double work = WorkOf(layers);
  const int64_t ways = CeilDiv(MinTasks(ThreadsFor(work, target), target), last.batch);
  constexpr double kMaxRepeatedWork = 1.12;
  return repays && static_cast<double>(ways) * WorkOf(layers, CeilDiv(last.y.output, ways)) <= kMaxRepeatedWork * work;
}

std::unique_ptr<Kernel> MakeChain(std::vector<std::unique_ptr<Layer>> layers, const Target& target) {
  return std::make_unique<Chain>(std::move(layers), target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
