// What the convolutions, pools and fully connected steps on bytes share: the cut into bands, and their epilogue.
#ifndef RUNTIME_PROVIDERS_NATIVE_INT8_LAYER_H_
#define RUNTIME_PROVIDERS_NATIVE_INT8_LAYER_H_

#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

class Int8Layer : public NativeKernel {
 public:
  nnacl::Status Run(const Workspace& workspace) final;

 protected:
  // Some rows and channels of one image's output. The first channel starts a panel.
  struct Band {
    const uint8_t* image;
    int64_t begin, end, first_channel, end_channel;
    // The first row's first pixel, counted through the whole batch.
    int64_t pixel;
    std::byte* scratch;
  };

  Int8Layer(const char* kernel_name, const Step& step, const Geometry& geometry, bool multiplies, const Target& target);

  virtual void Compute(const Band& band) const = 0;

  // Returns where that many bytes start in the scratch memory of each thread.
  int64_t ReserveBytes(int64_t bytes) { return Reserve(CeilDiv(bytes, kElementSize)) * kElementSize; }
  nnacl::Int8Panels WeightsFrom(int64_t channel) const;
  nnacl::Results ResultsAt(int64_t pixel, int64_t channel, int64_t pixels, int64_t channels) const;
  nnacl::Rescale RescaleAt(int64_t pixel, int64_t channel) const;

  const nnacl::Call call_;
  const Geometry geometry_;
  Partition rows_, channels_;
  // As of the current run.
  nnacl::Rescale rescale_;
};

// Any convolution, and fully connected layers.
std::unique_ptr<Kernel> MakeInt8Gemm(const Step& step, const Geometry& geometry, const Target& target);

// Maximum pools, and convolutions whose groups are narrower than a vector. The channels of the input are neighbours.
std::unique_ptr<Kernel> MakeInt8Window(const Step& step, const Geometry& geometry, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_INT8_LAYER_H_
