// One call of a primitive's own shape rule and reference kernel, on concrete tensors.
#ifndef CONVERTER_IR_INVOCATION_H_
#define CONVERTER_IR_INVOCATION_H_

#include "converter/ir/attributes.h"
#include "converter/ir/value.h"
#include "nnacl/core/operator.h"

namespace linnet::converter {

using Arrays = std::vector<Array>;

// What the handles of a run refer to. Handle 1 is the first.
using Boxes = std::vector<std::unique_ptr<Array>>;

// Fails if this build lacks it.
const nnacl::Operator& OperatorOf(PrimType type);

class Invocation {
 public:
  // An input without a type is left out, and one without data has only its shape. `attributes` is borrowed.
  Invocation(PrimType type, Arrays inputs, const Attributes& attributes, size_t output_count);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  // Fails unless the operands and attributes fit the declaration.
  void CheckDeclaration();
  // Sets the types of the outputs, and on NNACL_OK their shapes.
  NnaclStatus Infer();
  // After Infer: runs the reference kernel. Only Box and Unbox need `boxes`. Empty if it takes too much work.
  Arrays Run(Boxes* boxes = nullptr, int64_t max_work = INT64_MAX);
  // Fails with the message of the rule.
  [[noreturn]] void FailWithMessage() const;

  const nnacl::Tensor& output(size_t index) const { return outputs_[index].tensor; }
  const nnacl::Call& call() const { return call_; }
  // After Run: the operations that the kernel counted.
  int64_t work_done() const { return work_done_; }

 private:
  const nnacl::Operator& op_;
  bool has_shapes_ = false;
  int64_t work_done_ = 0;
  Arrays inputs_, outputs_;
  std::vector<const nnacl::Tensor*> input_pointers_;
  std::vector<nnacl::Tensor*> output_pointers_;
  std::vector<NnaclAttribute> attributes_;
  std::array<char, NNACL_MESSAGE_SIZE> message_{};
  OpParameter parameter_;
  nnacl::Call call_;
};

// The inputs as an operator's own rule takes them, with `stand_in` for each size that is not static.
Arrays Samples(const Values& inputs, int64_t stand_in = 1);

// Infers and runs.
Arrays Evaluate(PrimType type, Arrays inputs, const Attributes& attributes, size_t output_count,
                Boxes* boxes = nullptr);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_INVOCATION_H_
