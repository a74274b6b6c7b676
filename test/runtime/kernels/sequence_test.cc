#include <catch2/catch.hpp>
#include <cmath>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/attention.h"
#include "nnacl/ops/nn/recurrent.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Values = std::vector<int32_t>;

TEST_CASE("Products of activations match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(150, " matmul ", [](Net& net) {
    const int64_t depth = net.Draw(1, 40);
    const int32_t a = net.View({net.Pick({1, 2}), net.Pick({1, 3}), net.Draw(1, net.Pick({6, 90})), depth});
    return Values{net.Add(PrimType_MatMulFusion, {a, net.View({net.Pick({1, 3}), depth, net.Draw(1, 150)})})};
  });
}

TEST_CASE("Attention matches the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(120, " attention ", [](Net& net) {
    const int64_t batch = net.Draw(1, 2), groups = net.Draw(1, 2), heads = groups * net.Draw(1, 2),
                  depth = net.Draw(1, 20);
    const int64_t keys = net.OneIn(8) ? net.Draw(513, 700) : net.Draw(1, 70),
                  queries = net.Draw(1, keys > 512 ? 9 : 70);
    Values inputs{net.View({batch, heads, queries, depth}), net.View({batch, groups, keys, depth}),
                  net.View({batch, groups, keys, net.Draw(1, 20)})};
    if (net.OneIn(2))
      inputs.push_back(net.View({net.OneIn(2) ? 1 : heads, net.OneIn(2) ? 1 : queries, net.OneIn(8) ? 1 : keys}));
    const Settings settings{
        {nnacl::kScale, 0.7}, {nnacl::kCausal, net.OneIn(2)}, {nnacl::kZeroMaskedRows, net.OneIn(2)}};
    return Values{net.Add(PrimType_ScaledAttention, inputs, settings)};
  });
}

TEST_CASE("Attention with relative positions matches the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(120, " attention ", [](Net& net) {
    const int64_t groups = net.Draw(1, 2), heads = groups * net.Draw(1, 3), depth = net.Pick({3, 16, 20}),
                  width = net.Pick({5, 16});
    const int64_t keys = net.OneIn(4) ? net.Draw(145, 300) : net.Draw(1, 40), rows = 2 * net.Draw(0, 8) + 1;
    const int64_t queries = net.OneIn(2) ? keys : net.OneIn(3) ? 1 : net.Draw(1, 70);
    Values inputs(nnacl::kRelativeValues + 1, kAbsent);
    inputs[0] = net.View({1, heads, queries, depth});
    inputs[1] = net.View({1, groups, keys, depth});
    inputs[2] = net.View({1, groups, keys, width});
    inputs[nnacl::kAttentionMask] = net.Maybe({queries, keys});
    inputs[nnacl::kRelativeKeys] = net.Input({rows, depth});
    inputs[nnacl::kRelativeValues] = net.Input({rows, width});
    const Settings settings{{nnacl::kScale, 0.7},
                            {nnacl::kCausal, net.OneIn(3)},
                            {nnacl::kZeroMaskedRows, true},
                            {nnacl::kSoftcap, net.Pick({0.0, 0.0, 1.5})}};
    return Values{net.Add(PrimType_ScaledAttention, inputs, settings)};
  });
}

TEST_CASE("Attention reads caches of each type, for one query and for many", "[kernels]") {
  CheckSeeds(150, "attention ", [](Net& net) {
    const int64_t batch = net.Draw(1, 2), groups = net.Draw(1, 2), heads = groups * net.Draw(1, 3);
    const int64_t keys = net.OneIn(10) ? net.Draw(2049, 2200) : net.Draw(1, 300),
                  queries = net.OneIn(3) ? net.Draw(2, 9) : 1;
    const int64_t depth = 16 * net.Draw(1, 2);
    Values inputs(nnacl::kValueScales + 1, kAbsent);
    inputs[0] = net.Input({batch, heads, queries, depth});
    for (const auto& [operand, scales] : {std::pair(1, nnacl::kKeyScales), std::pair(2, nnacl::kValueScales)}) {
      const int64_t width = operand == 1 ? depth : 16 * net.Draw(1, 5);
      const DataType type = net.Pick({DataType_Float32, DataType_Float16, DataType_UInt8});
      const Shape shape{batch, groups, keys, width};
      if (type == DataType_Float32) {
        std::vector<float> elements = net.RandomElements(batch * groups * keys * width, 1);
        if (net.OneIn(4)) elements[net.Draw(0, std::ssize(elements) - 1)] = NAN;
        inputs[operand] = net.Input(shape, elements);
      } else {
        inputs[operand] = type == DataType_UInt8 ? net.Input(shape, type, 0, 255) : net.Input(shape, type, -1, 1);
      }
      if (type == DataType_UInt8) inputs[scales] = net.Input({batch, groups, keys, 1}, DataType_Float32, 0.001, 0.01);
    }
    std::vector<float> mask(keys, -INFINITY);
    std::fill(mask.begin() + net.Draw(0, keys), mask.end(), 0.5F);
    if (net.OneIn(2)) inputs[nnacl::kAttentionMask] = net.Input({keys}, mask);
    inputs[nnacl::kAttentionSinks] = net.Maybe({heads});
    const Settings settings{{nnacl::kScale, 0.7},
                            {nnacl::kCausal, net.OneIn(2)},
                            {nnacl::kSkipMasked, net.OneIn(2)},
                            {nnacl::kZeroMaskedRows, net.OneIn(2)}};
    return Values{net.Add(PrimType_ScaledAttention, inputs, settings)};
  });
}

TEST_CASE("Attention copes with keys that are masked out, up to all of them", "[kernels]") {
  const float masked = GENERATE(-INFINITY, -3.4e38F);
  const bool zero_masked_rows = GENERATE(false, true);
  constexpr int64_t kKeys = 1100;
  // The first query sees only the last keys, the second only the first ones, and the third none.
  std::vector<float> mask(3 * kKeys, masked);
  std::fill_n(mask.begin() + kKeys - 5, 10, 0);
  Net net(1);
  const Values inputs{net.Input({1, 1, 3, 4}), net.Input({1, 1, kKeys, 4}), net.Input({1, 1, kKeys, 4}),
                      net.Input({3, kKeys}, mask)};
  CHECK_THAT(net.Check({net.Add(PrimType_ScaledAttention, inputs, {{nnacl::kZeroMaskedRows, zero_masked_rows}})}),
             Catch::Contains("attention"));
}

TEST_CASE("Attention heeds one masked key among blocks that the mask leaves alone", "[kernels]") {
  constexpr int64_t kKeys = 300;
  std::vector<float> mask(kKeys);
  mask[GENERATE(0, 99, 100, 299)] = 9;
  Net net(1);
  const Values inputs{net.Input({1, 1, 20, 4}), net.Input({1, 1, kKeys, 4}), net.Input({1, 1, kKeys, 4}),
                      net.Input({1, kKeys}, mask)};
  CHECK_THAT(net.Check({net.Add(PrimType_ScaledAttention, inputs)}), Catch::Contains("attention"));
}

TEST_CASE("Attention hides and shows what is not finite just as the reference does", "[kernels][float16]") {
  CheckSeedsInEachPrecision(200, " attention ", [](Net& net) {
    const int64_t groups = net.Draw(1, 2), heads = groups * net.Draw(1, 3), depth = net.Draw(1, 9);
    const int64_t keys = net.OneIn(4) ? net.Draw(150, 320) : net.Draw(1, 40);
    const int64_t queries = net.OneIn(3) ? 1 : net.Draw(1, keys > 40 ? 20 : 140);
    // Elements between -1 and 1, of which up to two are spoiled.
    const auto elements = [&](int64_t count) {
      std::vector<float> result(count);
      for (float& element : result) element = static_cast<float>(net.Draw(-100, 100)) / 101;
      for (int64_t i = net.Draw(-1, 2); i > 0; --i)
        result[net.Draw(0, count - 1)] = net.Pick({NAN, INFINITY, -INFINITY});
      return result;
    };
    const auto operand = [&](int64_t count, int64_t rows) {
      return net.Input({1, count, rows, depth}, elements(count * rows * depth));
    };
    Values inputs{operand(heads, queries), operand(groups, keys), operand(groups, keys), kAbsent, net.Maybe({heads})};
    const bool causal = net.OneIn(2), fills = !causal && net.OneIn(3);
    if (!net.OneIn(4)) {
      const int64_t rows = net.OneIn(2) ? 1 : queries, used = net.Draw(0, keys);
      std::vector<float> mask = elements(rows * keys);
      for (int64_t i = 0; i < rows * keys; ++i) {
        if (i % keys >= used || net.OneIn(4)) mask[i] = fills && net.OneIn(2) ? -2 : -INFINITY;
      }
      inputs[3] = net.Input({rows, keys}, mask);
    }
    const Settings settings{{nnacl::kCausal, causal},
                            {nnacl::kMaxFill, fills ? -2 : 0},
                            {nnacl::kSkipMasked, net.OneIn(2)},
                            {nnacl::kZeroMaskedRows, net.OneIn(2)},
                            {nnacl::kZeroNanRows, net.OneIn(3)},
                            {nnacl::kSoftcap, net.Pick({0.0, 0.0, 1.5})}};
    return Values{net.Add(PrimType_ScaledAttention, inputs, settings)};
  });
}

TEST_CASE("Rotary embedding matches the reference", "[kernels]") {
  CheckSeeds(80, " rotary ", [](Net& net) {
    const int64_t pairs = net.Draw(1, 20), places = net.Draw(1, 40);
    const Shape angles{net.OneIn(2) ? 1 : places, pairs * net.Draw(1, 2)};
    const Values inputs{net.Input({net.Draw(1, 3), places, 2 * pairs + net.Pick({0, 3})}), net.Input(angles),
                        net.Input(angles)};
    return Values{net.Add(PrimType_RotaryEmbedding, inputs, {{nnacl::kRotatedWidth, 2 * pairs}})};
  });
}

TEST_CASE("LSTM and GRU match the reference", "[kernels]") {
  CheckSeeds(100, " recurrent ", [](Net& net) {
    const int64_t steps = net.Draw(1, 6), batch = net.Draw(1, 9), size = net.Draw(1, 40);
    const bool reverse = net.OneIn(2);
    const Values lstm_inputs{net.Input({steps, batch, 4 * size}), net.Weights({4 * size, size}),
                             net.Maybe({batch, size}), net.Maybe({batch, size})};
    const Values gru_inputs{net.Input({steps, batch, 3 * size}), net.Weights({3 * size, size}), net.Maybe({size}),
                            net.Maybe({batch, size})};
    const int32_t lstm = net.Add(PrimType_LSTM, lstm_inputs, {{nnacl::kReverse, reverse}}, 3);
    const int32_t gru =
        net.Add(PrimType_GRU, gru_inputs, {{nnacl::kReverse, reverse}, {nnacl::kLinearBeforeReset, true}}, 2);
    return Values{lstm, lstm + 1, lstm + 2, gru, gru + 1};
  });
}

TEST_CASE("Every other form of recurrent layer matches the reference", "[kernels]") {
  Net net(GENERATE(range(0, 150)));
  const int64_t steps = net.Draw(1, 4), batch = net.Draw(1, 5), size = net.Draw(1, 70), gates = net.Pick({1, 3, 4});
  const int32_t lengths = net.OneIn(2) ? net.Input({batch}, DataType_Int32, 0, steps) : kAbsent,
                h0 = net.Maybe({batch, size});
  Values inputs{net.Input({steps, batch, gates * size}), net.Weights({gates * size, size})};
  Settings settings{{nnacl::kReverse, net.OneIn(2)}};
  if (net.OneIn(3)) settings.emplace_back(nnacl::kGateClip, 0.7F);
  if (net.OneIn(2)) {
    std::vector<int64_t> functions(std::max<int64_t>(gates - 1, 1));
    for (int64_t& function : functions) function = net.Draw(0, static_cast<int64_t>(nnacl::GateFunction::kSoftplus));
    settings.emplace_back(nnacl::kGateFunctions, functions);
    settings.emplace_back(nnacl::kGateParameters, net.RandomElements(2 * std::ssize(functions), 0.5F));
  }
  if (gates == 1) inputs.insert(inputs.end(), {h0, lengths});
  if (gates == 3) inputs.insert(inputs.end(), {net.Maybe({size}), h0, lengths});
  if (gates == 4) inputs.insert(inputs.end(), {h0, net.Maybe({batch, size}), lengths, net.Maybe({3 * size})});
  if (gates > 1) settings.emplace_back(gates == 3 ? nnacl::kLinearBeforeReset : nnacl::kCoupledGates, net.OneIn(2));
  const int32_t y = net.Add(gates == 1 ? PrimType_RNN : gates == 3 ? PrimType_GRU : PrimType_LSTM, inputs, settings, 2);
  CHECK(net.Check({y, y + 1}).starts_with(" recurrent "));
}

}  // namespace
}  // namespace linnet::test
