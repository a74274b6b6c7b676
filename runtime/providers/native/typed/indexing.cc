// Gathers and scatters. Each turns a block of indices into offsets, and then moves a run of elements for each.
#include <cstring>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/tensor/gather.h"
#include "nnacl/ops/tensor/scatter.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

constexpr int64_t kPicksPerBlock = 512;

// A negative index counts from the end. False if it is out of range.
[[gnu::always_inline]] inline bool Resolve(int64_t& index, int64_t size) {
  if (static_cast<uint64_t>(index) < static_cast<uint64_t>(size)) [[likely]]
    return true;
  return index < 0 && (index += size) >= 0;
}

// What the indices in input 1 pick from the data in input 0.
class Picker {
 public:
  explicit Picker(const nnacl::Call& call) : call_(call) {
    const bool takes_slices = !nnacl::FindOperator(call.type())->FindAttribute(nnacl::kAxis.key);
    const auto axis = static_cast<int>(takes_slices ? call.Get(nnacl::kBatchDims) : call.Get(nnacl::kAxis));
    first_axis_ = axis < 0 ? axis + data_.rank() : axis;
    coordinates_ = takes_slices ? static_cast<int>(indices_.dim(-1)) : 1;
    Shape shape = nnacl::ShapeOf(indices_);
    if (call.type() == PrimType_GatherD || call.type() == PrimType_ScatterElements) {
      strides_ = {nnacl::StridesOf(indices_), nnacl::StridesOf(data_), nnacl::StridesOf(indices_)};
      strides_[kData][first_axis_] = 0;
    } else {
      const int64_t outer = data_.count(0, first_axis_),
                    picks = indices_.count() / coordinates_ / (takes_slices ? outer : 1);
      shape = {outer, picks};
      strides_ = {Shape{picks, 1}, Shape{data_.count(first_axis_, data_.rank()), 0},
                  Shape{takes_slices ? picks * coordinates_ : 0, coordinates_}};
      run_bytes_ *= data_.count(first_axis_ + coordinates_, data_.rank());
    }
    ToMatrices(shape, strides_);
    // Long runs give threads something to share, however few they are.
    grid_ = MakeGrid(shape, std::clamp<int64_t>(kPicksPerBlock * 64 / run_bytes_, 1, kPicksPerBlock));
  }

  int64_t blocks() const { return grid_.cells(); }
  int64_t run_bytes() const { return run_bytes_; }

  // Calls `visit(first pick, offsets in bytes)` for each of those blocks. False if an index is out of range.
  bool ForEach(int64_t begin, int64_t end, Callback<int64_t, std::span<const int64_t>> visit) const {
    bool is_valid = true;
    grid_.ForEach(begin, end, [&](const Grid::Cell& cell) {
      std::array<int64_t, kPicksPerBlock> offsets;
      is_valid = is_valid && (indices_.dtype() == DataType_Int32 ? Find<int32_t>(cell, offsets.data())
                                                                 : Find<int64_t>(cell, offsets.data()));
      if (is_valid) visit(cell.OffsetIn(strides_[kPicks]), std::span(offsets).first(cell.rows * cell.columns));
    });
    return is_valid;
  }

  // Whether each pick is one element of four bytes, by one int64 index. Then a list of offsets would double the work.
  bool PicksWords() const {
    return run_bytes_ == 4 && size_ == 4 && coordinates_ == 1 && indices_.dtype() == DataType_Int64;
  }

  bool GatherWords(int64_t begin, int64_t end, uint32_t* y) const {
    bool is_valid = true;
    const int64_t size = data_.dim(first_axis_), stride = data_.stride(first_axis_);
    grid_.ForEach(begin, end, [&](const Grid::Cell& cell) {
      const Matrix data = cell.MatrixIn(data_.data<float>(), strides_[kData]);
      const nnacl::TypedMatrix indices = cell.MatrixIn(indices_.data_, sizeof(int64_t), strides_[kIndices]);
      uint32_t* to = y + cell.OffsetIn(strides_[kPicks]);
      for (int64_t row = 0; row < cell.rows; ++row) {
        const float* from = data.data + row * data.row_stride;
        const int64_t* next = static_cast<const int64_t*>(indices.data) + row * indices.row_stride;
        _Pragma("GCC unroll 4") for (const uint32_t* last = to + cell.columns; to != last;
                                     ++to, from += data.column_stride, next += indices.column_stride) {
          int64_t index = *next;
          if (!Resolve(index, size)) [[unlikely]]
            return void(is_valid = false);
          std::memcpy(to, from + index * stride, sizeof *to);
        }
      }
    });
    return is_valid;
  }

  // Names the first index that is out of range.
  nnacl::Status Failure() const {
    for (int64_t i = 0, index = 0; i < indices_.count(); ++i)
      NNACL_TRY(ResolveIndex(call_, indices_, i, data_, first_axis_ + static_cast<int>(i % coordinates_), index));
    return call_.Fail("its indices changed during the run");
  }

 private:
  enum { kPicks, kData, kIndices };

  template <typename Index>
  bool Find(const Grid::Cell& cell, int64_t* offsets) const {
    const int last = strides_[kData].size() - 1;
    const int64_t columns = cell.columns, data_step = strides_[kData][last] * size_,
                  index_step = strides_[kIndices][last];
    int64_t start = cell.OffsetIn(strides_[kData]) * size_;
    const Index* row = indices_.data<Index>() + cell.OffsetIn(strides_[kIndices]);
    for (int64_t r = 0; r < cell.rows;
         ++r, offsets += columns, start += strides_[kData][last - 1] * size_, row += strides_[kIndices][last - 1]) {
      for (int axis = 0; axis < coordinates_; ++axis) {
        const int64_t size = data_.dim(first_axis_ + axis), stride = data_.stride(first_axis_ + axis) * size_;
        const Index* next = row + axis;
        const auto add = [&](const auto& base_of) {
          _Pragma("GCC unroll 2") for (int64_t i = 0; i < columns; ++i, next += index_step) {
            int64_t index = *next;
            if (!Resolve(index, size)) [[unlikely]]
              return false;
            offsets[i] = base_of(i) + index * stride;
          }
          return true;
        };
        if (!(axis == 0 ? add([=](int64_t i) { return start + i * data_step; })
                        : add([=](int64_t i) { return offsets[i]; })))
          return false;
      }
    }
    return true;
  }

  const nnacl::Call call_;
  const Tensor &data_ = call_.input(0), &indices_ = call_.input(1);
  const int64_t size_ = static_cast<int64_t>(nnacl::SizeOf(data_.dtype()));
  int64_t run_bytes_ = size_;
  // A pick has an index for each of so many axes of the data.
  int first_axis_, coordinates_;
  std::array<Shape, 3> strides_;
  Grid grid_;
};

// Copies runs between places at those offsets, and one place where they follow each other.
template <bool kScatters>
void MoveRuns(const std::byte* from, std::byte* to, std::span<const int64_t> offsets, int64_t run_bytes) {
  auto move = [=](auto size) mutable {
    _Pragma("GCC unroll 4") for (const int64_t offset : offsets) {
      std::memcpy(to + (kScatters ? offset : 0), from + (kScatters ? 0 : offset), size);
      kScatters ? from += size : to += size;
    }
  };
  if (run_bytes == 4) return move(std::integral_constant<size_t, 4>());
  if (run_bytes == 8) return move(std::integral_constant<size_t, 8>());
  run_bytes == 1 ? move(std::integral_constant<size_t, 1>()) : move(run_bytes);
}

class Gather final : public NativeKernel {
 public:
  Gather(const Step& step, const Target& target)
      : NativeKernel("gather", target,
                     kMoveWork * static_cast<double>(step.outputs[0]->count() + 4 * step.inputs[1]->count())),
        call_(step.call()) {}

  nnacl::Status Run(const Workspace& workspace) override {
    std::atomic<bool> is_valid = true;
    const auto copy = [&](int64_t first, std::span<const int64_t> offsets) {
      MoveRuns<false>(call_.input(0).data<std::byte>(), call_.output().data<std::byte>() + first * picker_.run_bytes(),
                      offsets, picker_.run_bytes());
    };
    ForRanges(workspace, picker_.blocks(), [&](int64_t begin, int64_t end, float*) {
      if (!(picker_.PicksWords() ? picker_.GatherWords(begin, end, call_.output().data<uint32_t>())
                                 : picker_.ForEach(begin, end, copy)))
        is_valid = false;
    });
    return is_valid ? NNACL_OK : picker_.Failure();
  }

 private:
  const nnacl::Call call_;
  const Picker picker_{call_};
};

// Updates apply in their order, so it takes one thread.
class Scatter final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    const nnacl::ScatterMode mode = call.Get(nnacl::kScatterMode);
    return mode == nnacl::ScatterMode::kNone ||
           (mode == nnacl::ScatterMode::kAdd && call.input(0).dtype() == DataType_Float32);
  }

  Scatter(const Step& step, const Target& target) : NativeKernel("scatter", target, 0), call_(step.call()) {
    if (std::ranges::count(step.inputs, step.inputs[0]) == 1) overwritable.push_back(step.inputs[0]);
  }

  nnacl::Status Run(const Workspace& /*workspace*/) override {
    auto* y = call_.output().data<std::byte>();
    if (y != call_.input(0).data_) std::memcpy(y, call_.input(0).data_, nnacl::ByteSize(call_.output()));
    const auto update = [&](int64_t first, std::span<const int64_t> offsets) {
      const std::byte* updates = call_.input(2).data<std::byte>() + first * picker_.run_bytes();
      adds_ ? AddRuns(reinterpret_cast<const float*>(updates), y, offsets)
            : MoveRuns<true>(updates, y, offsets, picker_.run_bytes());
    };
    return picker_.ForEach(0, picker_.blocks(), update) ? NNACL_OK : picker_.Failure();
  }

 private:
  void AddRuns(const float* updates, std::byte* y, std::span<const int64_t> offsets) const {
    const int64_t run = picker_.run_bytes() / kElementSize;
    for (const int64_t offset : offsets) {
      auto* sums = reinterpret_cast<float*>(y + offset);
      run == 1 ? void(*sums += *updates) : kernels_.Map(nnacl::Function::kAdd, {sums}, {updates}, {sums, 0, 1, run});
      updates += run;
    }
  }

  const nnacl::Call call_;
  const Picker picker_{call_};
  const bool adds_ = call_.Get(nnacl::kScatterMode) == nnacl::ScatterMode::kAdd;
};

LINNET_KERNEL(Gather, kFixedSizeTypes, Format_Plain, BindAlways<Gather>);
LINNET_KERNEL(GatherD, kFixedSizeTypes, Format_Plain, BindAlways<Gather>);
LINNET_KERNEL(GatherNd, kFixedSizeTypes, Format_Plain, BindAlways<Gather>);
LINNET_KERNEL(ScatterElements, kFixedSizeTypes, Format_Plain, BindIfAccepted<Scatter>);
LINNET_KERNEL(ScatterNd, kFixedSizeTypes, Format_Plain, BindIfAccepted<Scatter>);
LINNET_KERNEL(ScatterNdUpdate, kFixedSizeTypes, Format_Plain, BindIfAccepted<Scatter>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
