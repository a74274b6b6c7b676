// Fourier transforms, and the windows and filter banks that go with them.
#include <numbers>

#include "converter/import/onnx/importer.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/signal/dft.h"

namespace linnet::converter {
namespace {

// Exporters write these operands as scalars or as vectors of one, of any type.
Value Number(const Value& x, DataType dtype) { return Cast(Reshape(x, Integers{}), dtype); }

Value ImportDft(OnnxNode& node) {
  const Value axis = node.opset() < 20 ? Scalar(DataType_Int64, node.Int("axis", 1)) : node.optional_input(2);
  return Emit(PrimType_Dft, {node.input(0), node.optional_input(1), axis},
              {{nnacl::kInverse, node.Flag("inverse")}, {nnacl::kOneSided, node.Flag("onesided")}});
}

Value ImportStft(OnnxNode& node) {
  const Value &given = node.input(0), window = node.optional_input(2), frame_length = node.optional_input(3);
  // PyTorch leaves out the last axis of a real signal.
  const Value signal = given.has_rank() && given.rank() == 2 ? Unsqueeze(given, {2}) : WithRank(given, 3);
  const Value length = Number(frame_length ? frame_length
                              : window     ? SizeOf(window, 0)
                                           : SizeOf(signal, 1),
                              DataType_Int64);
  const Value starts =
      Range(0, Number(SizeOf(signal, 1), DataType_Int64) - length + 1, Number(node.input(1), DataType_Int64));
  Value frames = Gather(signal, Unsqueeze(starts, {1}) + Range(0, length), 1);
  if (window) frames = frames * Unsqueeze(WithRank(window, 1), {1});
  // A complex signal has no symmetry to leave out.
  const bool one_sided = node.Flag("onesided", true) && signal.static_dim(2) != 2;
  return Emit(PrimType_Dft, {frames}, {{nnacl::kOneSided, one_sided}});
}

// a0 - a1 cos(t) + a2 cos(2t), over one turn.
Value CosineWindow(OnnxNode& node, double a0, double a1, double a2) {
  const Value size = Number(node.input(0), DataType_Float64);
  const Value turn = Range(0, size) * (2 * std::numbers::pi) / (node.Flag("periodic", true) ? size : size - 1);
  const Value window = a0 - a1 * Emit(PrimType_Cos, {turn}) + a2 * Emit(PrimType_Cos, {turn * 2});
  return Cast(window, node.Dtype("output_datatype", DataType_Float32));
}

Value ImportBlackmanWindow(OnnxNode& node) { return CosineWindow(node, 0.42, 0.5, 0.08); }
Value ImportHammingWindow(OnnxNode& node) { return CosineWindow(node, 25.0 / 46, 21.0 / 46, 0); }
Value ImportHannWindow(OnnxNode& node) { return CosineWindow(node, 0.5, 0.5, 0); }

Value ImportMelWeightMatrix(OnnxNode& node) {
  const auto input = [&](size_t index) { return Number(node.input(index), DataType_Float64); };
  const auto floor = [](const Value& x) { return Emit(PrimType_Floor, {x}); };
  const Value bands = input(0), dft_length = input(1), sample_rate = input(2);
  // The corners of the triangles are evenly spaced in mels, which are proportional to log(1 + hertz / 700).
  const Value low = Log(input(3) / 700 + 1), high = Log(input(4) / 700 + 1);
  const Value hertz = (Exp(low + Range(0, bands + 2) * (high - low) / (bands + 2)) - 1) * 700;
  const Value corners = floor((dft_length + 1) * hertz / sample_rate);
  const Value left = Slice(corners, {0}, {-2}), peak = Slice(corners, {1}, {-1}),
              right = Slice(corners, {2}, {INT64_MAX});
  const Value bin = Unsqueeze(Range(0, floor(dft_length / 2) + 1), {1});
  const Value rise = 1 - (peak - bin) / Max(peak - left, 1), fall = 1 - (bin - peak) / Max(right - peak, 1);
  return Cast(Max(Min(rise, fall), 0), node.Dtype("output_datatype", DataType_Float32));
}

const Importers kSignalImporters{"",
                                 {
                                     {"BlackmanWindow", ImportBlackmanWindow},
                                     {"DFT", ImportDft},
                                     {"HammingWindow", ImportHammingWindow},
                                     {"HannWindow", ImportHannWindow},
                                     {"MelWeightMatrix", ImportMelWeightMatrix},
                                     {"STFT", ImportStft},
                                 }};

}  // namespace
}  // namespace linnet::converter
