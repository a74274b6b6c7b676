// The discrete Fourier transform of any length, on a vector of signals at a time. A length with a large prime factor
// becomes a convolution with a chirp, of a length that is a power of two (Bluestein's algorithm).
#include "nnacl/ops/signal/dft.h"

#include <bit>
#include <numbers>

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Signals side by side: [length][count] for each part.
struct Signals {
  // The inverse transform is the forward one with the parts exchanged, before and after.
  Signals Exchanged() const { return {imaginary, real}; }

  float *real, *imaginary;
};

// Appends exp(-2 pi i numerator / denominator). The quarter turns are exact, so real bins stay real.
void AddRoot(std::vector<float>& roots, int64_t numerator, int64_t denominator) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
  for (const double part : {std::cos(angle), std::sin(angle)})
    roots.push_back(static_cast<float>(4 * numerator % denominator == 0 ? std::round(part) : part));
}

class FftPlan {
 public:
  FftPlan(const Kernels& kernels, int64_t length) : kernels_(kernels), length_(length), padded_(length) {
    if (!Factorize()) {
      padded_ = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length));
      Factorize();
    }
    for (int64_t k = 0; k < padded_; ++k) AddRoot(roots_, k, padded_);
    if (padded_ != length_) MakeChirp();
  }

  // The points of each signal's room.
  int64_t padded() const { return padded_; }

  // The result is in `x`, which may have changed places with `spare`.
  void Transform(Signals& x, Signals& spare, int64_t count) const {
    if (padded_ == length_) return RunPasses(x, spare, count);
    Multiply(x, length_, count, chirp_);
    for (float* part : {x.real, x.imaginary}) std::fill(part + length_ * count, part + padded_ * count, 0.0F);
    RunPasses(x, spare, count);
    Multiply(x, padded_, count, filter_);
    x = x.Exchanged();
    RunPasses(x, spare, count);
    x = x.Exchanged();
    Multiply(x, length_, count, chirp_);
  }

 private:
  // A pass takes as many products for each point as its radix. Beyond this, Bluestein's four times the work is less.
  static constexpr int64_t kMaxRadix = 61;

  bool Factorize() {
    radices_.clear();
    int64_t rest = padded_;
    for (; rest % 4 == 0; rest /= 4) radices_.push_back(4);
    for (int64_t radix = 2; radix <= kMaxRadix; ++radix) {
      for (; rest % radix == 0; rest /= radix) radices_.push_back(radix);
    }
    return rest == 1;
  }

  void MakeChirp() {
    std::vector<float> room(4 * padded_);
    Signals filter{room.data(), &room[padded_]}, spare{&room[2 * padded_], &room[3 * padded_]};
    for (int64_t k = 0, square = 0; k < length_; square = (square + 2 * k++ + 1) % (2 * length_)) {
      AddRoot(chirp_, square, 2 * length_);
      filter.real[k] = filter.real[(padded_ - k) % padded_] = chirp_[2 * k] / static_cast<float>(padded_);
      filter.imaginary[k] = filter.imaginary[(padded_ - k) % padded_] =
          -chirp_[2 * k + 1] / static_cast<float>(padded_);
    }
    RunPasses(filter, spare, 1);
    for (int64_t k = 0; k < padded_; ++k) {
      for (const float* part : {filter.real, filter.imaginary}) filter_.push_back(part[k]);
    }
  }

  void Multiply(const Signals& x, int64_t points, int64_t count, const std::vector<float>& factors) const {
    kernels_.TransformPass({x.real, x.imaginary, x.real, x.imaginary, 1, points, count, factors.data(), 1});
  }

  void RunPasses(Signals& x, Signals& spare, int64_t count) const {
    int64_t done = 1;
    for (const int64_t radix : radices_) {
      kernels_.TransformPass({x.real, x.imaginary, spare.real, spare.imaginary, radix, padded_ / done / radix,
                              done * count, roots_.data(), done});
      std::swap(x, spare);
      done *= radix;
    }
  }

  const Kernels& kernels_;
  int64_t length_, padded_;
  std::vector<int64_t> radices_;
  std::vector<float> roots_, chirp_, filter_;
};

class Dft final : public NativeKernel {
 public:
  Dft(const Step& step, int axis, int64_t length, const Target& target)
      : NativeKernel("fft", target, step.op->cycles * static_cast<double>(step.outputs[0]->count())),
        call_(step.call()),
        axis_(axis),
        length_(length),
        plan_(kernels_, length) {
    Reserve(4 * part_size_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t batches = CeilDiv(side_by_side_, batch_);
    return ForRanges(workspace, x_.count(0, axis_) * inner_ / side_by_side_ * batches,
                     [&](int64_t begin, int64_t end, float* scratch) {
                       for (int64_t task = begin; task < end && !workspace.pool.Stopped(batch_ * length_); ++task) {
                         const int64_t first = task % batches * batch_;
                         Transform(task / batches * side_by_side_ + first, std::min(batch_, side_by_side_ - first),
                                   scratch);
                       }
                     });
  }

 private:
  // A part of each number of some signals, with a row for each point.
  Matrix PartOf(const Tensor& tensor, int64_t signal, int64_t part) const {
    const int64_t parts = tensor.dim(-1), length = tensor.dim(axis_);
    return {ElementsOf(&tensor) + (signal / inner_ * length * inner_ + signal % inner_) * parts + part, inner_ * parts,
            (inner_ == 1 ? length : 1) * parts};
  }

  void Read(int64_t signal, int64_t count, const Signals& x) const {
    const int64_t given = std::min(x_.dim(axis_), mirrored_ ? length_ / 2 + 1 : length_);
    for (int64_t part = 0; part < 2; ++part) {
      float* to = part == 0 ? x.real : x.imaginary;
      const int64_t points = part < x_.dim(-1) ? given : 0;
      if (points > 0) kernels_.Copy(PartOf(x_, signal, part), {to, count, points, count});
      std::fill(to + points * count, to + length_ * count, 0.0F);
      if (const int64_t images = (length_ - 1) / 2; mirrored_ && images > 0) {
        const float sign = part == 0 ? 1 : -1;
        kernels_.Map(nnacl::Function::kMultiply, {to + count, count}, {&sign, 0, 0},
                     {to + (length_ - 1) * count, -count, images, count});
      }
    }
  }

  static void SettleZeros(const Signals& x, int64_t points, int64_t count) {
    const float* end = x.real + points * count;
    if (std::find<const float*>(x.real, end, 0.0F) == end) return;
    for (int64_t i = 0; i < count; ++i) {
      float largest = 0;
      for (int64_t at = i; at < points * count; at += count)
        largest = std::max({largest, std::abs(x.real[at]), std::abs(x.imaginary[at])});
      for (int64_t at = i; at < points * count; at += count) {
        if (x.real[at] == 0 && x.imaginary[at] == 0) x.real[at] = nnacl::SettledZero(largest);
      }
    }
  }

  void Write(int64_t signal, int64_t count, const Signals& x, float* staging) const {
    Tensor& y = call_.output();
    const int64_t points = y.dim(axis_), parts = y.dim(-1);
    for (int64_t i = 0; settles_real_bins_ && i < count; ++i) {
      for (const int64_t at : {i, length_ % 2 == 0 ? length_ / 2 * count + i : i})
        x.imaginary[at] = nnacl::SettledImaginaryPart(x.real[at]);
    }
    if (settles_real_bins_) SettleZeros(x, points, count);
    const float scale = inverse_ ? 1 / static_cast<float>(length_) : 1;
    for (int64_t part = 0; part < parts; ++part) {
      kernels_.Map(nnacl::Function::kMultiply, {part == 0 ? x.real : x.imaginary, count}, {&scale, 0, 0},
                   {staging + part * count, parts * count, points, count});
    }
    auto* to = const_cast<float*>(PartOf(y, signal, 0).data);
    if (inner_ == 1) return kernels_.Copy({staging, 1, count}, {to, points * parts, count, points * parts});
    for (int64_t k = 0; k < points; ++k)
      kernels_.Copy({staging + k * parts * count, 1, count}, {to + k * inner_ * parts, parts, count, parts});
  }

  void Transform(int64_t signal, int64_t count, float* scratch) const {
    Signals x{scratch, scratch + part_size_}, spare{scratch + 2 * part_size_, scratch + 3 * part_size_};
    Read(signal, count, inverse_ ? x.Exchanged() : x);
    plan_.Transform(x, spare, count);
    Write(signal, count, inverse_ ? x.Exchanged() : x, std::min(spare.real, spare.imaginary));
  }

  const nnacl::Call call_;
  const Tensor& x_ = call_.input(0);
  const int axis_;
  const int64_t length_;
  const FftPlan plan_;
  const bool inverse_ = call_.Get(nnacl::kInverse), mirrored_ = inverse_ && call_.Get(nnacl::kOneSided),
             settles_real_bins_ = SettlesRealBins(call_, length_);
  // The signals that are evenly spaced, and how many of those are transformed together.
  const int64_t inner_ = x_.count(axis_ + 1, x_.rank() - 1), side_by_side_ = inner_ == 1 ? x_.count(0, axis_) : inner_;
  // Long ones go in smaller batches, which bounds the scratch memory.
  static constexpr int64_t kMaxBatchSize = 1 << 20;
  const int64_t batch_ = std::min<int64_t>({side_by_side_, kernels_.lanes, CeilDiv(kMaxBatchSize, plan_.padded())}),
                part_size_ = SpreadStride(plan_.padded() * batch_);
};

std::unique_ptr<Kernel> BindDft(std::span<const Step> steps, const Target& target) {
  // A longer transform could not be stopped in time, and its tables would not count against the session's memory.
  constexpr int64_t kMaxLength = 1 << 18;
  int axis = 0;
  int64_t length = 0;
  ReadDftAxisAndLength(steps[0].call(), axis, length);
  return length <= kMaxLength ? std::make_unique<Dft>(steps[0], axis, length, target) : nullptr;
}

LINNET_KERNEL(Dft, DataType_Float32, Format_Plain, BindDft);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
