// LSTM and GRU as the frameworks export them: the usual functions, and every sequence at full length.
#include "nnacl/ops/nn/recurrent.h"

#include "nnacl/ops/common/attributes.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Recurrent final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    const bool is_plain =
        call.type() == PrimType_LSTM ? !call.Get(nnacl::kCoupledGates) : call.Get(nnacl::kLinearBeforeReset);
    constexpr size_t kLengths = 4, kPeepholes = 5;
    return is_plain && !call.Has(nnacl::kGateFunctions) && !call.Has(nnacl::kGateClip) &&
           !call.optional_input(kLengths) && !call.optional_input(kPeepholes);
  }

  Recurrent(const Step& step, const Target& target)
      : NativeKernel("recurrent", target, ProductsOf(step) / 2), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    sequences_ = Partition(batch_, threads);
    Reserve(sequences_.largest() * gates_);
    state_ = Reserve(sequences_.largest() * size_);
    cells_ = Reserve(sequences_.largest() * size_);
    bias_ = Reserve(gates_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForEach(workspace, sequences_.parts(), [&](int64_t part, float* scratch) {
      Recur(workspace.pool, sequences_.begin(part), sequences_.end(part) - sequences_.begin(part), scratch);
    });
  }

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.inputs[0]->count()) * static_cast<double>(step.inputs[1]->dim(1));
  }

  void Start(const Tensor* given, int64_t first, int64_t count, float* state) const {
    given ? std::copy_n(ElementsOf(given) + first * size_, count * size_, state)
          : std::fill_n(state, count * size_, 0.0F);
  }

  void Recur(const ThreadPool& pool, int64_t first, int64_t count, float* scratch) const {
    float *cells = scratch + cells_, *bias = nullptr;
    Start(call_.optional_input(is_lstm_ ? 2 : 3), first, count, scratch + state_);
    if (is_lstm_) {
      Start(call_.optional_input(3), first, count, cells);
    } else if (const Tensor* hidden_bias = call_.optional_input(2)) {
      bias = scratch + bias_;
      std::copy_n(ElementsOf(hidden_bias), size_, std::fill_n(bias, 2 * size_, 0.0F));
    }
    GemmArgs gemm{.c = {scratch, gates_, count, gates_},
                  .depth = size_,
                  .a = scratch + state_,
                  .a_stride = size_,
                  .b = WeightsOf(call_.input(1)),
                  .epilogue = {.bias = bias}};
    const int64_t length = call_.input(0).dim(0);
    for (int64_t step = 0; step < length && !pool.Stopped(count * gates_ * size_); ++step) {
      const int64_t row = (reverse_ ? length - 1 - step : step) * batch_ + first;
      float* h = call_.output().data<float>() + row * size_;
      Gemm(kernels_, gemm);
      (is_lstm_ ? kernels_.LstmStep : kernels_.GruStep)(
          {{h, size_, count, size_}, ElementsOf(call_.inputs[0]) + row * gates_, scratch, gemm.a, cells});
      gemm.a = h;
    }
    if (Tensor* h = call_.optional_output(1)) std::copy_n(gemm.a, count * size_, h->data<float>() + first * size_);
    if (Tensor* c = call_.optional_output(2)) std::copy_n(cells, count * size_, c->data<float>() + first * size_);
  }

  const nnacl::Call call_;
  const bool is_lstm_ = call_.type() == PrimType_LSTM, reverse_ = call_.Get(nnacl::kReverse);
  const int64_t batch_ = call_.input(0).dim(1), gates_ = call_.input(0).dim(2), size_ = call_.input(1).dim(1);
  Partition sequences_;
  // Places in scratch memory, after the projected state.
  int64_t state_, cells_, bias_;
};

LINNET_KERNEL(LSTM, DataType_Float32, Format_Panels, BindIfAccepted<Recurrent>);
LINNET_KERNEL(GRU, DataType_Float32, Format_Panels, BindIfAccepted<Recurrent>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
