// Operator declarations. The loader's checks, the converter's generic passes and the planner all read these.
#ifndef NNACL_CORE_OPERATOR_H_
#define NNACL_CORE_OPERATOR_H_

#include "nnacl/core/call.h"
#include "nnacl/infer_register.h"

namespace nnacl {

enum OperandFlags : uint16_t {
  kOptional = 1,
  // The last operand only: it stands for one or more, or with kOptional for any number.
  kVariadic = 2,
  // The shape rule reads its data.
  kValue = 4,
  // Nothing reads its data.
  kShapeOnly = 8,
  // The rule and the reference kernel follow its strides.
  kStrided = 16,
  // It may be in Format_Panels, and the converter packs it if its type allows.
  kPanels = 32,
  // The first input only: a call reads few of its elements, as of an embedding table.
  kSparselyRead = 64,
  // The first input only: a variable, which the result extends where it lies, along the attribute `axis`.
  kGrowsInPlace = 128,
  // The first output only: it has the shape of the first input.
  kLikeInput = 256,
  // It needs float32's range, and keeps that type in a session with float16 arithmetic.
  kFullRange = 512,
  // The two sides of the operator's products: its data, and its weights or their scales. Where an operand can be
  // either, one that is constant is the multiplier.
  kMultiplicand = 1024,
  kMultiplier = 2048,
  // A variable among the inputs, and its next value among the outputs. They pair up in their order.
  kUpdated = 4096,
  // Where T is float32, it may also be float16 or uint8, as a KV cache is.
  kMayBeNarrow = 8192,
};

struct Operand {
  static constexpr int kNoAxis = INT8_MAX;

  const char* name;
  int flags = 0;
  // Empty means the operator's own type, T, on which all such inputs agree. Outputs get their types from the rule.
  TypeSet types = {};
  // An axis whose size may differ from run to run of one plan, as that of a KV cache. It may count from the end.
  int length_axis = kNoAxis;
};

enum class Fusion : uint8_t {
  kOpaque,
  // Each output element depends on the elements at the same place in the inputs, after broadcasting as in NumPy.
  kElementwise,
  kReduction,
  // It normalises its first input, and its further inputs are a scale and perhaps a bias.
  kNormalization,
};

// Where the elements of an output lie within the data of input 0, in elements.
struct View {
  int64_t offset = 0;
  Shape strides;
};

struct Operator {
  PrimType type;
  // Null for one that the converter lowers onto others, and that no file holds.
  NnaclKernel reference;
  // One sentence, for the reference page.
  const char* summary;
  // What T may be.
  TypeSet types;
  std::initializer_list<Operand> inputs;
  std::initializer_list<Operand> outputs;
  std::initializer_list<Attribute> attributes = {};
  Fusion fusion = Fusion::kOpaque;
  // Roughly what an output element costs in a tuned kernel, in cycles of one vector lane.
  float cycles = 1;
  // For a function of one element: on any tier, a float32 result is at most this many floats from the correctly rounded
  // one. Infinities, NaN and the signs of zeros are exact.
  int max_ulps = 0;
  // It is infinite or NaN where its last operand is 0, so a number that underflows on the way there does harm.
  bool is_singular = false;
  // For operators that only rearrange input 0: describes an output as a view of it, after the rule has run. It may
  // refuse a strided input, never a contiguous one.
  bool (*view)(const Call& call, size_t output, View& view) = nullptr;
  // The rule runs with all data at hand. If it still returns NNACL_INFER_INVALID, the kernel calls AllocateOutput.
  bool data_dependent_shape = false;
  // It must run each time, and is never folded or merged: it is random, makes or reads handles, or has an effect.
  bool impure = false;
  // It runs even if nothing reads its results.
  bool has_effect = false;
  // A build without training lacks it.
  bool trains = false;

  // The declaration of an operand, counting on into a variadic one.
  const Operand& input(size_t index) const { return inputs.begin()[std::min(index, inputs.size() - 1)]; }
  const Operand& output(size_t index) const { return outputs.begin()[std::min(index, outputs.size() - 1)]; }
  const Attribute* FindAttribute(std::string_view key) const;
  bool grows_in_place() const { return inputs.size() > 0 && (input(0).flags & kGrowsInPlace) != 0; }
  // Whether any input has a length_axis, as in attention.
  bool has_lengths() const {
    return std::ranges::any_of(inputs, [](const Operand& operand) { return operand.length_axis != Operand::kNoAxis; });
  }
};

void RegisterOperator(const Operator& op);

// Null if this build has no such operator.
const Operator* FindOperator(int type);

// "Conv2DFusion"; null for a number that is no PrimType.
const char* NameOf(PrimType type);

// Checks a node's operand counts, types, formats and attributes against the declaration. It reads no shapes. The
// message of a failure ends with the declaration.
Status CheckDeclaration(const Operator& op, const Call& call);

// The type T of a node that has passed that check; failing that, the type of its first output.
DataType TypeOf(const Operator& op, const Call& call);

// Runs the registered shape rule of a node that has passed that check. Outputs start as plain tensors of type T.
Status Infer(const Operator& op, const Call& call);

// Runs the reference kernel. Callers skip it when every output is empty and has no data-dependent shape.
Status RunReference(const Operator& op, const Call& call);

// Appends "; the operator is Softmax(x) -> y {axis} on float32 or float64" to a message, which may be null.
void AppendDeclaration(char* message, const Operator& op);

template <Status (*kRule)(const Call&)>
int AsInferShape(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
                 OpParameter* parameter) {
  return kRule({{inputs, inputs_size}, {outputs, outputs_size}, parameter});
}

// REG_INFER does nothing with this, and the compiler drops a constructor that does nothing.
struct CroppedRule {
  friend void RegInfer(int /*prim_type*/, CroppedRule /*rule*/) {}
};

// In a static link, an application's REG_INFER may have run first, and its rule still replaces the library's.
template <PrimType kType, Status (*kRule)(const Call&)>
auto OwnRule() {
  if constexpr (Enabled(kType)) {
    const InferShape given = GetInferFunc(kType);
    return given ? given : AsInferShape<kRule>;
  } else {
    return CroppedRule();
  }
}

template <Status (*kKernel)(const Call&)>
int AsKernel(const TensorC* const* inputs, size_t inputs_size, TensorC** outputs, size_t outputs_size,
             OpParameter* parameter, NnaclContext* context) {
  return kKernel({{inputs, inputs_size}, {outputs, outputs_size}, parameter, context});
}

// The rule of an operator whose one output is like its first input.
inline Status InferLikeInput(const Call& call) { return call.SetShape(ShapeOf(call.input(0))); }

}  // namespace nnacl

// Declares and registers PrimType_##name. `rule` and `kernel` are functions from a Call to a Status, and the rest
// initialises an Operator from `summary` on.
#define NNACL_OPERATOR(name, rule, kernel, ...) \
  NNACL_DECLARE_OPERATOR(name, rule, ::nnacl::AsKernel<kernel>, __VA_ARGS__)
// The same for an operator that has a lowering in converter/lowerings, and no kernel.
#define NNACL_LOWERED_OPERATOR(name, rule, ...) NNACL_DECLARE_OPERATOR(name, rule, nullptr, __VA_ARGS__)

#define NNACL_DECLARE_OPERATOR(name, rule, kernel, ...)                                                     \
  constexpr ::nnacl::Operator k##name##Operator{.type = PrimType_##name, .reference = kernel, __VA_ARGS__}; \
  REG_INFER(name, PrimType_##name, (::nnacl::OwnRule<PrimType_##name, rule>()))                             \
  __attribute__((constructor(102))) static void Reg##name##Operator() {                                     \
    if constexpr (::nnacl::Enabled(PrimType_##name)) ::nnacl::RegisterOperator(k##name##Operator);          \
  }                                                                                                         \
  static_assert(true)

#endif  // NNACL_CORE_OPERATOR_H_
