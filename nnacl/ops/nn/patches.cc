// Im2Col, which lays out what each window covers, and its transpose.

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/nn/window.h"

namespace nnacl {
namespace {

// The window over `image`, and the shape of its patches.
Status DescribePatches(const Call& call, const Tensor& image, Window& window, Shape& shape) {
  const std::array inputs{&image};
  Call over_image = call;
  over_image.inputs = inputs;
  NNACL_TRY(PoolWindow(over_image, window));
  Shape patch = window.Each(&WindowAxis::kernel);
  patch.push_back(image.dim(-1));
  if (!IsValidShape(patch)) return call.SetShape(patch);
  shape = WindowedShape(image, window, MakeTensor(image.dtype(), patch).count());
  return NNACL_OK;
}

// Calls `visit(offset in the patches, offset in the image)` for each run of channels that lies within the image.
template <typename Visit>
Status ForEachPixel(const Call& call, const Tensor& image, const Tensor& patches, const Visit& visit) {
  Window window;
  Shape shape;
  NNACL_TRY(DescribePatches(call, image, window, shape));
  std::fill_n(call.output().data<std::byte>(), ByteSize(call.output()), std::byte{0});
  if (image.count() == 0) return NNACL_OK;
  ForEachIndex(ShapeOf(patches).first(window.rank + 1), [&](const Shape& index) {
    ForEachTap(window.spatial(), index.begin() + 1, index[0], [&](int64_t tap, int64_t pixel) {
      visit(OffsetOf(index, StridesOf(patches)) + tap * image.dim(-1), pixel * image.dim(-1));
    });
  });
  return NNACL_OK;
}

Status InferIm2Col(const Call& call) {
  Window window;
  Shape shape;
  NNACL_TRY(DescribePatches(call, call.input(0), window, shape));
  return call.SetShape(shape);
}

Status Im2Col(const Call& call) {
  const Tensor& x = call.input(0);
  const size_t size = SizeOf(x.dtype());
  return ForEachPixel(call, x, call.output(), [&](int64_t in_patches, int64_t in_image) {
    std::copy_n(x.data<std::byte>() + in_image * size, x.dim(-1) * size,
                call.output().data<std::byte>() + in_patches * size);
  });
}

NNACL_OPERATOR(Im2Col, InferIm2Col, Im2Col,
               .summary = "Gives what each window covers of x [N, spatial..., C], as [N, windows..., taps * C].",
               .types = kNumeric | DataType_String, .inputs = {{"x"}}, .outputs = {{"patches"}},
               .attributes = {kKernel, kStrides, kDilations, kPads, kPadMode});

Status InferCol2Im(const Call& call) {
  const Tensor& patches = call.input(0);
  Shape image, expected;
  NNACL_TRY(ReadList(call, 1, image));
  const auto mismatch = [&] {
    return call.Fail("{} are not the patches of an image of size {}", patches, IndicesOf(call.input(1)));
  };
  if (patches.rank() != image.size() + 2) return mismatch();
  int64_t channels = patches.dim(-1);
  for (const int64_t side : call.Get(kKernel)) channels /= std::max<int64_t>(side, 1);
  image.insert(0, patches.dim(0));
  image.push_back(channels);
  NNACL_TRY(call.SetShape(image));
  Window window;
  NNACL_TRY(DescribePatches(call, call.output(), window, expected));
  return expected == ShapeOf(patches) ? NNACL_OK : mismatch();
}

Status Col2Im(const Call& call) {
  Tensor& y = call.output();
  return WithType<kFloats>(y.dtype(), [&]<typename T>(T) {
    return ForEachPixel(call, y, call.input(0), [&](int64_t in_patches, int64_t in_image) {
      for (int64_t c = 0; c < y.dim(-1); ++c) y.data<T>()[in_image + c] += call.input(0).data<T>()[in_patches + c];
    });
  });
}

NNACL_OPERATOR(Col2Im, InferCol2Im, Col2Im,
               .summary = "Adds the patches of Im2Col back into an image of the given spatial size.", .types = kFloats,
               .inputs = {{"patches"}, {"size", kValue, kIndices}}, .outputs = {{"y"}},
               .attributes = {kKernel, kStrides, kDilations, kPads, kPadMode});

}  // namespace
}  // namespace nnacl
