#include "runtime/session/state.h"

#include <utility>

#include "nnacl/core/strided.h"
#include "runtime/session/input.h"

namespace linnet {
namespace {

// The strides do not depend on the length of a growing axis.
Tensor AsStored(const Value& declared, nnacl::Dims shape, const void* data) {
  Tensor tensor = nnacl::MakeTensor(declared.tensor.dtype(), shape, data);
  if (!declared.growing_axis) return tensor;
  const int growing = *declared.growing_axis;
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (axis != growing) tensor.strides_[axis] = std::exchange(stride, stride * shape[axis]);
  }
  tensor.strides_[growing] = stride;
  return tensor;
}

void Copy(const Tensor& from, const Tensor& to) {
  if (from.count() > 0)
    nnacl::CopyStrided(from.dtype(), nnacl::ShapeOf(from), from.data_, nnacl::StridesOf(from), to.data_,
                       nnacl::StridesOf(to));
}

}  // namespace

State::State(Executor& main) : model_(main.context().model) {
  const Graph& graph = main.graph();
  std::vector<uint8_t> used(graph.values.size());
  for (const int32_t input : graph.inputs) used[input] = 1;
  for (size_t i = 0; i < model_.variables.size(); ++i) {
    const int32_t input = graph.inputs[model_.inputs.size() + i], output = graph.outputs[model_.outputs.size() + i];
    variables_.push_back({graph.values[input],
                          *main.SlotOf(input),
                          *main.SlotOf(output),
                          {},
                          Buffer(main.context().allocator),
                          std::exchange(used[output], 1) == 0});
  }
  Reset();
}

Tensor State::Variable::Current() const {
  Tensor current = value;
  // Even a run that fails may have moved it, to make room.
  if (declared.growing_axis) current.data_ = present.storage.data();
  return current;
}

void State::CopyToSpare(Variable& variable, const Tensor& value) {
  std::byte* memory = variable.spare.Reserve(nnacl::ByteSize(value));
  if (value.data_) return Copy(value, AsStored(variable.declared, nnacl::ShapeOf(value), memory));
  std::fill_n(memory, nnacl::ByteSize(value), std::byte{});
}

void State::Adopt(Variable& variable, nnacl::Dims shape, Buffer& memory) {
  std::swap(variable.present.storage, memory);
  variable.value = AsStored(variable.declared, shape, variable.present.storage.data());
}

void State::Reset() {
  for (size_t i = 0; i < variables_.size(); ++i) {
    Variable& variable = variables_[i];
    const Tensor& first = variable.declared.tensor;
    if (variable.declared.growing_axis && first.count() == 0) {
      // It keeps its room.
      variable.value = AsStored(variable.declared, nnacl::ShapeOf(first), variable.present.storage.Reserve(0));
    } else {
      Set(i, first);
    }
  }
}

Status State::Truncate(size_t length) {
  if (variables_.empty()) return Error(Code::kInvalidInput, "the model has no state to truncate");
  for (const bool is_checked : {false, true}) {
    for (Variable& variable : variables_) {
      const Value& declared = variable.declared;
      if (std::string_view(declared.name).find(".encoder.") != std::string_view::npos) continue;
      if (!declared.growing_axis)
        return Error(Code::kInvalidInput, "the state ", Quoted(declared.name), " does not grow, and cannot be cut");
      int64_t& own = variable.value.shape_[*declared.growing_axis];
      if (std::cmp_less(own, length))
        return Error(Code::kInvalidInput, "the state ", Quoted(declared.name), " has only ", own, " tokens");
      if (is_checked) own = static_cast<int64_t>(length);
    }
  }
  return {};
}

void State::Set(size_t index, const Tensor& value) {
  Variable& variable = variables_[index];
  // What Get has shown may lie in the spare memory.
  Buffer shown(*variable.spare.allocator());
  if (reinterpret_cast<uintptr_t>(value.data_) - reinterpret_cast<uintptr_t>(variable.spare.data()) <
      variable.spare.capacity())
    std::swap(shown, variable.spare);
  CopyToSpare(variable, value);
  Adopt(variable, nnacl::ShapeOf(value), variable.spare);
}

void State::Restore(size_t index, Slot& earlier) {
  Adopt(variables_[index], nnacl::ShapeOf(earlier.tensor), earlier.storage);
}

Tensor State::Get(size_t index) {
  Variable& variable = variables_[index];
  const Tensor value = variable.Current();
  const bool is_plain = nnacl::IsContiguous(value);
  const Tensor plain = nnacl::MakeTensor(value.dtype(), nnacl::ShapeOf(value),
                                         is_plain ? value.data_ : variable.spare.Reserve(nnacl::ByteSize(value)));
  if (!is_plain) Copy(value, plain);
  return plain;
}

void State::Trim() {
  for (size_t i = 0; i < variables_.size(); ++i) {
    Variable& variable = variables_[i];
    variable.spare.Release();
    // A cache keeps its room when it is reset or rewound.
    if (variable.present.storage.capacity() > nnacl::ByteSize(variable.value)) Set(i, variable.Current());
    variable.spare.Release();
  }
}

void State::Provide() {
  for (Variable& variable : variables_) variable.present.tensor = variable.Current();
}

Status State::Commit() {
  for (size_t i = 0; i < variables_.size(); ++i) {
    Variable& variable = variables_[i];
    const Tensor& next = variable.next.tensor;
    if (!FitsDeclaredShape(nnacl::ShapeOf(next), model_.variables[i]))
      return Error(Code::kInvalidModel, "the variable ", Quoted(variable.declared.name), " would change its shape");
    // A result in its slot's own memory is not copied: the two exchange their memory.
    variable.takes_result = variable.has_own_slot && !variable.declared.growing_axis && next.data_ &&
                            next.data_ == variable.next.storage.data();
    // A branch may replace a variable that the other one makes grow.
    variable.has_grown = variable.declared.growing_axis && next.data_ == variable.present.storage.data();
    if (!variable.has_grown && !variable.takes_result) CopyToSpare(variable, next);
  }
  for (Variable& variable : variables_) {
    const nnacl::Dims shape = nnacl::ShapeOf(variable.next.tensor);
    if (variable.has_grown) {
      std::ranges::copy(shape, variable.value.shape_);
    } else {
      Adopt(variable, shape, variable.takes_result ? variable.next.storage : variable.spare);
    }
  }
  return {};
}

}  // namespace linnet
