#include "converter/ir/invocation.h"

#include <new>
#include <optional>

#include "base/memory.h"

namespace linnet::converter {
namespace {

constexpr size_t kScratchAlignment = 64;

void AllocateData(Array& array) {
  array = Array::Allocate(array.tensor.dtype(), nnacl::ShapeOf(array.tensor), array.tensor.format_);
}

struct Context : NnaclContext {
  Context(Arrays& outputs, Boxes* boxes, int64_t max_work)
      : NnaclContext{}, outputs(outputs), boxes(boxes), work_left(max_work) {
    should_stop_ = [](NnaclContext* context, int64_t operations) -> int {
      int64_t& left = static_cast<Context*>(context)->work_left;
      left = std::max<int64_t>(left - operations, 0);
      return left == 0;
    };
    allocate_output_ = [](NnaclContext* context, size_t index) {
      return static_cast<Context*>(context)->NullOnFailure([&] {
        Array& output = static_cast<Context*>(context)->outputs[index];
        AllocateData(output);
        return output.tensor.data_;
      });
    };
    allocate_ = [](NnaclContext* context, size_t size) {
      return static_cast<Context*>(context)->NullOnFailure(
          [&] { return static_cast<Context*>(context)->Allocate(size); });
    };
    box_ = [](NnaclContext* context, const TensorC* tensor, int64_t* handle) {
      return static_cast<Context*>(context)->NullOnFailure([&]() -> const TensorC* {
        Boxes& all = *static_cast<Context*>(context)->boxes;
        all.push_back(std::make_unique<Array>(Array::CopyOf(*tensor)));
        *handle = std::ssize(all);
        return &all.back()->tensor;
      });
    };
    unbox_ = [](NnaclContext* context, int64_t handle) -> const TensorC* {
      const Boxes& all = *static_cast<Context*>(context)->boxes;
      return handle >= 1 && handle <= std::ssize(all) ? &all[handle - 1]->tensor : nullptr;
    };
  }

  // Kernels are built without exceptions, so a failed allocation must reach them as null.
  template <typename Function>
  auto NullOnFailure(Function function) -> decltype(function()) {
    try {
      return function();
    } catch (const OverMemoryLimit& found) {
      refusal = found;
      return nullptr;
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  void* Allocate(size_t size) {
    size_t room = size + kScratchAlignment;
    void* start =
        blocks.emplace_back(Array::Allocate(DataType_UInt8, Integers{static_cast<int64_t>(room)})).tensor.data_;
    return std::align(kScratchAlignment, size, start, room);
  }

  Arrays& outputs;
  Boxes* boxes;
  int64_t work_left;
  Arrays blocks;
  std::optional<OverMemoryLimit> refusal;
};

}  // namespace

const nnacl::Operator& OperatorOf(PrimType type) {
  const nnacl::Operator* op = nnacl::FindOperator(type);
  if (!op) Unsupported("this build lacks the primitive ", nnacl::NameOf(type));
  return *op;
}

Invocation::Invocation(PrimType type, Arrays inputs, const Attributes& attributes, size_t output_count)
    : op_(OperatorOf(type)), inputs_(std::move(inputs)), outputs_(output_count) {
  for (const Array& input : inputs_) {
    input_pointers_.push_back(input.tensor.dtype() == DataType_Undefined ? nullptr : &input.tensor);
  }
  for (Array& output : outputs_) output_pointers_.push_back(&output.tensor);
  for (const Attribute& attribute : attributes) attributes_.push_back(attribute.view());
  parameter_ = {type, attributes_.data(), attributes_.size(), 0, message_.data()};
  call_ = {input_pointers_, output_pointers_, &parameter_};
}

void Invocation::CheckDeclaration() {
  if (nnacl::CheckDeclaration(op_, call_) != NNACL_OK) FailWithMessage();
}

NnaclStatus Invocation::Infer() {
  const NnaclStatus status = nnacl::Infer(op_, call_);
  has_shapes_ = status == NNACL_OK;
  return status;
}

Arrays Invocation::Run(Boxes* boxes, int64_t max_work) {
  if (has_shapes_) {
    std::ranges::for_each(outputs_, AllocateData);
    const auto is_empty = [](const Array& output) { return output.tensor.count() == 0; };
    if (std::ranges::all_of(outputs_, is_empty)) return outputs_;
  }
  Context context(outputs_, boxes, max_work);
  context.scratch_ = context.Allocate(parameter_.scratch_size_);
  nnacl::Call call = call_;
  call.context = &context;
  const NnaclStatus status = nnacl::RunReference(op_, call);
  work_done_ = max_work - context.work_left;
  if (context.work_left == 0) return {};
  if (context.refusal) throw OverMemoryLimit(*context.refusal);
  if (status == NNACL_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != NNACL_OK) FailWithMessage();
  // Strings point into the inputs or the context.
  for (Array& output : outputs_) {
    if (output.tensor.dtype() == DataType_String) output = Array::CopyOf(output.tensor);
  }
  return outputs_;
}

void Invocation::FailWithMessage() const { Fail(message_.data()); }

Arrays Samples(const Values& inputs, int64_t stand_in) {
  Arrays samples(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = inputs[i];
    if (!input) continue;
    Integers shape;
    for (const Dim& size : input.type().shape.value_or(Sizes{1}))
      shape.push_back(size.is_static() ? size.value() : stand_in);
    if (!nnacl::IsValidShape(shape)) Unsupported("the shape ", ToString(input.shape()), " is too large");
    samples[i] = input->constant.value_or(Array{nnacl::MakeTensor(input.dtype(), shape, nullptr, input.type().format)});
  }
  return samples;
}

Arrays Evaluate(PrimType type, Arrays inputs, const Attributes& attributes, size_t output_count, Boxes* boxes) {
  Invocation invocation(type, std::move(inputs), attributes, output_count);
  if (invocation.Infer() == NNACL_ERR) invocation.FailWithMessage();
  return invocation.Run(boxes);
}

}  // namespace linnet::converter
