// The arguments of a shape rule or a kernel, as C++ code uses them.
#ifndef NNACL_CORE_CALL_H_
#define NNACL_CORE_CALL_H_

#include "nnacl/core/attribute.h"
#include "nnacl/core/message.h"
#include "nnacl/core/tensor.h"

#define NNACL_TRY(expression)                                                    \
  do {                                                                           \
    if (const NnaclStatus tried = (expression); tried != NNACL_OK) return tried; \
  } while (false)

namespace nnacl {

using Status = NnaclStatus;

struct Call {
  std::span<const Tensor* const> inputs;
  std::span<Tensor* const> outputs;
  OpParameter* parameter;
  // Null in a shape rule.
  NnaclContext* context = nullptr;

  const Tensor& input(size_t index) const { return *inputs[index]; }
  Tensor& output(size_t index = 0) const { return *outputs[index]; }
  // Null for an operand that is left out.
  const Tensor* optional_input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  Tensor* optional_output(size_t index) const { return index < outputs.size() ? outputs[index] : nullptr; }
  PrimType type() const { return static_cast<PrimType>(parameter->type_); }

  template <typename Declared>
  auto Get(const Declared& attribute) const {
    return attribute.Read(FindAttribute(*parameter, attribute.key));
  }
  bool Has(const Attribute& attribute) const { return FindAttribute(*parameter, attribute.key) != nullptr; }

  // return call.Fail("cannot multiply {} by {}", a, b);  Whoever runs the node adds its name and its operator.
  template <typename... Arguments>
  [[gnu::cold]] Status Fail(const char* format, const Arguments&... arguments) const {
    return FailWith(format, {Printable(arguments)...});
  }

  // Sets the shape of an output, unless it is left out. Fails if the shape is not valid.
  Status SetShape(Dims shape, size_t output = 0) const;
  Status SetShape(std::initializer_list<int64_t> shape, size_t output = 0) const {
    return SetShape(Dims(shape.begin(), shape.size()), output);
  }
  // Sets the type of an output, unless it is left out. A rule does this before anything that can fail.
  void SetType(DataType dtype, size_t output = 0) const;

  // NNACL_INFER_INVALID unless the data of these inputs is there. They are those that the operator declares as kValue.
  Status NeedValues(std::initializer_list<size_t> indices) const;

  // Checks an axis against a rank, and counts a negative one from the end.
  Status ResolveAxis(int64_t axis, int rank, int& resolved) const;

  // In a rule: asks for scratch memory for the reference kernel, of the product of `factors` in bytes.
  Status ReserveScratch(std::initializer_list<int64_t> factors) const;
  template <typename T>
  T* scratch() const {
    return static_cast<T*>(context->scratch_);
  }

  // In the kernel of an operator with a data-dependent shape: sets an output's shape and gives it memory.
  Status AllocateOutput(Dims shape, size_t output = 0) const;
  // In a kernel: memory for the bytes of new strings, or for work whose size depends on data.
  Status AllocateBytes(size_t size, char*& bytes) const;

  // In a kernel whose work can outgrow its operands, before about that many operations: whether to leave them out.
  bool Stopped(int64_t operations) const {
    return context->should_stop_ && context->should_stop_(context, operations) != 0;
  }

 private:
  Status FailWith(const char* format, std::initializer_list<Printable> arguments) const;
};

}  // namespace nnacl

#endif  // NNACL_CORE_CALL_H_
