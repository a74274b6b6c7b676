// Times the tuned kernels on the layer shapes of real models, on one thread, against the core's measured peak.
//   layer_benchmark [WORD]     runs the layers whose names hold that word; LINNET_ISA picks the tier
#include <deque>
#include <string_view>

#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/window.h"
#include "runtime/providers/native/provider.h"
#include "timing.h"

namespace linnet {
namespace {

using nnacl::Shape;

struct Layer {
  const char* name;
  PrimType type;
  // Of an operator with weights, those are the second.
  std::vector<Shape> inputs;
  int64_t stride = 1;
};

Layer Dense(const char* name, int64_t rows, int64_t depth, int64_t columns) {
  return {name, PrimType_FullConnection, {{rows, depth}, {columns, depth}, {columns}}};
}

Layer Conv(const char* name, const Shape& image, const Shape& weights, int64_t stride = 1) {
  return {name, PrimType_Conv2DFusion, {image, weights, {weights[0]}}, stride};
}

Layer Attention(const char* name, int64_t heads, int64_t length, int64_t width) {
  return {name, PrimType_ScaledAttention, std::vector<Shape>(3, {1, heads, length, width})};
}

std::vector<Layer> Layers() {
  return {
      Dense("minilm qkv", 128, 384, 1152),
      Dense("minilm down", 128, 1536, 384),
      Dense("dinov2 up", 257, 384, 1536),
      Dense("whisper up", 1500, 384, 1536),
      Dense("whisper down", 1500, 1536, 384),
      Dense("smollm2 head", 1, 576, 49152),
      Conv("resnet50 expand", {1, 56, 56, 64}, {256, 1, 1, 64}),
      Conv("resnet50 reduce", {1, 14, 14, 1024}, {256, 1, 1, 1024}),
      Conv("resnet50 last", {1, 7, 7, 512}, {2048, 1, 1, 512}),
      Conv("resnet18 stem", {1, 224, 224, 3}, {64, 7, 7, 3}, 2),
      Conv("resnet18 strided", {1, 28, 28, 128}, {256, 3, 3, 128}, 2),
      Conv("resnet18 3x3 56", {1, 56, 56, 64}, {64, 3, 3, 64}),
      Conv("resnet18 3x3 28", {1, 28, 28, 128}, {128, 3, 3, 128}),
      Conv("resnet18 3x3 14", {1, 14, 14, 256}, {256, 3, 3, 256}),
      Conv("resnet18 3x3 7", {1, 7, 7, 512}, {512, 3, 3, 512}),
      Conv("mobilenet_v2 expand", {1, 56, 56, 24}, {144, 1, 1, 24}),
      Conv("mobilenet_v2 project", {1, 28, 28, 192}, {32, 1, 1, 192}),
      Conv("mobilenet_v2 depthwise", {1, 14, 14, 384}, {384, 3, 3, 1}),
      Conv("efficientnet depthwise", {1, 14, 14, 672}, {672, 5, 5, 1}),
      Conv("convnext depthwise", {1, 14, 14, 384}, {384, 7, 7, 1}),
      Conv("yunet stem", {1, 320, 320, 3}, {16, 3, 3, 3}, 2),
      Conv("yunet narrow", {1, 80, 80, 16}, {16, 1, 1, 16}),
      Conv("ultraface 3x3", {1, 30, 40, 16}, {16, 3, 3, 16}),
      Conv("piper flow", {1, 77, 192}, {384, 5, 192}),
      Conv("piper 3", {1, 4928, 64}, {64, 3, 64}),
      Conv("piper 7", {1, 19712, 32}, {32, 7, 32}),
      Attention("swin attention", 192, 49, 32),
      Attention("minilm attention", 12, 128, 32),
      Attention("dinov2 attention", 6, 257, 64),
      Attention("whisper attention", 6, 1500, 64),
  };
}

bool Time(const Layer& layer, const Target& target) {
  Allocator allocator;
  std::deque<Buffer> buffers;
  const auto allocate = [&](size_t size) {
    auto* data = reinterpret_cast<float*>(buffers.emplace_back(allocator).Reserve(size));
    // Varied, since the power that a core draws, and so its clock, depends on the bits.
    for (size_t i = 0; i < size / sizeof(float); ++i) data[i] = static_cast<float>(i * 7919 % 2003) / 2003 - 0.5F;
    return data;
  };
  std::deque<Tensor> tensors;
  Step step{nnacl::FindOperator(layer.type)};
  for (const Shape& shape : layer.inputs) {
    const bool is_packed = (step.op->input(step.inputs.size()).flags & nnacl::kPanels) != 0;
    Tensor& tensor = tensors.emplace_back(
        nnacl::MakeTensor(DataType_Float32, shape, nullptr, is_packed ? Format_Panels : Format_Plain));
    tensor.data_ = allocate(nnacl::ByteSize(tensor));
    step.inputs.push_back(&tensor);
  }
  Tensor& y = *step.outputs.emplace_back(&tensors.emplace_back());
  const std::array strides{layer.stride, layer.stride};
  const int64_t groups = tensors[0].dim(-1) / tensors[1].dim(-1),
                padding = static_cast<int64_t>(nnacl::PadMode::kSameUpper);
  const std::array<NnaclAttribute, 3> window{
      {{nnacl::kStrides.key, NNACL_INTS, strides.data(), tensors[0].shape_size_ - 2},
       {nnacl::kGroups.key, NNACL_INTS, &groups, 1},
       {nnacl::kPadMode.key, NNACL_INTS, &padding, 1}}};
  step.parameter = {layer.type, window.data(), layer.type == PrimType_Conv2DFusion ? window.size() : 0};
  if (nnacl::Infer(*step.op, step.call()) != NNACL_OK) return false;
  y.data_ = allocate(nnacl::ByteSize(y));

  const std::unique_ptr<Kernel> kernel = native::float32_registry.Bind({&step, 1}, target);
  NnaclContext context{};
  const Workspace workspace{*target.pool, reinterpret_cast<std::byte*>(allocate(kernel->scratch_size)), context};
  const auto [seconds, peak_flops] = Measure(*target.kernels, [&] { kernel->Run(workspace); });
  std::printf("%-24s %-10s %10.1f %8.1f %7.0f\n", layer.name, kernel->name, seconds * 1e6,
              kernel->flops / seconds / 1e9, 100 * kernel->flops / peak_flops);
  return true;
}

}  // namespace
}  // namespace linnet

int main(int count, char** arguments) {
  using namespace linnet;
  ThreadPool pool(1);
  const Target target{&TierOrExit(), DetectCaches(), 1, &pool};
  std::printf("%-24s %-10s %10s %8s %7s\n", target.kernels->name, "kernel", "us", "GFLOP/s", "% peak");
  for (const Layer& layer : Layers()) {
    if (count > 1 && std::string_view(layer.name).find(arguments[1]) == std::string_view::npos) continue;
    if (!Time(layer, target)) return 1;
  }
}
