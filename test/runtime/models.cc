#include "models.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <stdexcept>

#include "nnacl/ops/control/control_flow.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/window.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/libraries.h"

namespace linnet::test {
namespace {

template <typename Result>
Result Checked(Result result) {
  if (!result) throw std::runtime_error(result.message());
  return result;
}

}  // namespace

ModelBuilder Affine() {
  ModelBuilder b;
  const int doubled = b.Node(PrimType_MulFusion, {b.Input("x", {-1, 3}), b.Constant({1}, {2.0F})});
  b.Output(b.Node(PrimType_AddFusion, {doubled, b.Constant({3}, {1, 1, 1})}));
  return b;
}

ModelBuilder Network() {
  using namespace nnacl;
  constexpr int64_t kWidth = 40;
  ModelBuilder b;
  const auto same = Set(kPads, {1, 1, 1, 1});
  const auto swish = Set(kActivation, {static_cast<int64_t>(ActivationKind::kSwish)});
  const auto layer = [&](PrimType type, int x, const Integers& shape,
                         const std::vector<schema::AttributeT>& attributes) {
    return b.Node(type, {x, b.Weights(shape, Format_Panels), b.Weights({kWidth})}, attributes);
  };
  const int stem = layer(PrimType_Conv2DFusion, b.Input("x", {-1, -1, -1, 8}), {kWidth, 3, 3, 8}, {same, swish});
  int y = layer(PrimType_Conv2DFusion, stem, {kWidth, 3, 3, 1}, {same, Set(kGroups, {kWidth})});
  y = b.Node(PrimType_AddFusion, {layer(PrimType_Conv2DFusion, y, {kWidth, 3, 3, kWidth}, {same}), stem});
  y = b.Node(PrimType_MaxPoolFusion, {y}, {Set(kKernel, {2, 2}), Set(kStrides, {2, 2})});
  y = b.Node(PrimType_LayerNormFusion, {b.Node(PrimType_Reshape, {y, b.Constant({0, -1, kWidth})})},
             {Set(kAxis, {-1})});
  const int queries = layer(PrimType_FullConnection, y, {kWidth, kWidth}, {});
  const int keys = b.Node(PrimType_Transpose, {y}, {Set(kPerm, {0, 2, 1})});
  const int weights = b.Node(PrimType_Softmax, {b.Node(PrimType_MatMulFusion, {queries, keys})}, {Set(kAxis, {-1})});
  b.Output(b.Node(PrimType_MatMulFusion, {weights, y}));
  return b;
}

ModelBuilder CountingLoop() {
  ModelBuilder b;
  const int x = b.Input("x", {-1}), trips = b.Input("trips", {}, DataType_Int64);
  b.Output(b.Node(PrimType_Loop, {trips, -1, x}, {Set(nnacl::kLoopBody, {1}), Set(nnacl::kCarriedCount, {1})}));
  b.BeginGraph();
  b.Input("iteration", {}, DataType_Int64);
  b.Output(b.Input("condition", {}, DataType_Bool));
  b.Output(b.Node(PrimType_AddFusion, {b.Input("carried", {-1}), b.Constant({1}, {1.0F})}));
  return b;
}

ModelBuilder RunningSum() {
  ModelBuilder b;
  const int x = b.Input("x", {-1}), sum = b.graph().inputs.emplace_back(b.Constant({1}, {0.5F}));
  schema::TensorT& variable = *b.graph().tensors[sum];
  variable.storage = schema::Storage::Variable;
  variable.first_shape = std::exchange(variable.shape, {-1});
  const int next = b.Node(PrimType_AddFusion, {x, sum});
  b.Output(next);
  b.Output(next);
  return b;
}

void CheckRefused(const Outcome& outcome, linnet_status status, const std::string& reason) {
  CHECK(outcome.status() == status);
  CHECK_THAT(outcome.message(), Catch::Contains(reason));
}

void CheckRefused(ModelBuilder& builder, const std::string& reason, linnet_status status) {
  CheckRefused(api::Model::FromBuffer(builder.Finish()), status, reason);
}

TemporaryFile::TemporaryFile(Bytes bytes) {
  static int serial = 0;
  path = (std::filesystem::temp_directory_path() / StrCat("linnet_test_", getpid(), "_", serial++)).string();
  REQUIRE(ReplaceFile(path, {&bytes, 1}).ok());
}

TemporaryFile::~TemporaryFile() { std::remove(path.c_str()); }

std::vector<std::string> Providers() {
  std::vector<std::string> providers{"reference", "native"};
  if constexpr (LINNET_XNNPACK) providers.emplace_back("xnnpack");
  return providers;
}

Runner::Runner(ModelBuilder builder, const api::SessionOptions& options)
    : file_(builder.Finish()),
      session_(std::move(*Checked(api::Session::Create(*Checked(api::Model::FromBuffer(file_)), options)))) {}

std::vector<float> Runner::Run(std::span<const float> x, const Integers& shape) {
  static_cast<void>(Checked(session_.SetInput(0, {LINNET_FLOAT32, shape, x.data(), x.size_bytes()})));
  static_cast<void>(Checked(session_.Run()));
  const std::span<const float> y = Checked(session_.Output(0))->values<float>();
  return {y.begin(), y.end()};
}

}  // namespace linnet::test
