#include "converter/emit/standalone/lower.h"

#include <unordered_map>

#include "converter/emit/standalone/describe.h"
#include "converter/emit/standalone/provider.h"
#include "converter/emit/standalone/refusals.h"
#include "converter/emit/standalone/text.h"
#include "converter/ir/failure.h"
#include "nnacl/ops/control/control_flow.h"
#include "nnacl/ops/math/random.h"

namespace linnet::standalone {
namespace {

using Kind = Buffer::Kind;

// So that no offset within a tensor needs more than 32 bits.
constexpr size_t kMaxTensorBytes = 1 << 30;
// A larger constant is not worth folding through a body.
constexpr size_t kMaxKeyedBytes = 1 << 12;

// A row-major tensor. It has data if that is known by now, and then perhaps no place yet.
struct Located {
  size_t size() const { return nnacl::ByteSize(tensor); }

  Tensor tensor{};
  Place place;
};

bool IsRandom(const nnacl::Operator& op) { return op.impure && op.FindAttribute(nnacl::kSeed.key); }

class Lowering {
 public:
  Lowering(const Model& model, const Family& family, Weights& weights)
      : model_(model),
        kernels_(KernelsOf(family)),
        weights_(weights),
        provider_({.kernels = &kernels_,
                   .caches = family.caches,
                   .threads = 1,
                   .pool = &pool_,
                   .is_standalone = true,
                   .saves_memory = family.is_micro}) {}

  Program Run(std::span<const Tensor> shapes) && {
    const Graph& main = model_.graphs[0];
    const auto has_random = [](const Graph& graph) {
      return std::ranges::any_of(graph.nodes, [](const Node& node) { return IsRandom(*node.op); });
    };
    if (std::ranges::any_of(model_.graphs, has_random))
      random_state_ = AddState(nnacl::MakeTensor(DataType_UInt64, {})).place.buffer;
    std::vector<Located> inputs;
    for (const int32_t input : main.inputs) {
      const Value& value = main.values[input];
      const size_t index = inputs.size();
      inputs.push_back(value.is_variable ? AddState(value.tensor)
                       : value.has_default
                           ? Constant(value)
                           : Located{shapes[index], {AddBuffer(Kind::kInput, nnacl::ByteSize(shapes[index]), index)}});
    }
    const std::vector<Located> results = LowerGraph(main, inputs);
    const std::span<const Located> variables = std::span(inputs).last(model_.variables.size()),
                                   next = std::span(results).last(variables.size());
    for (size_t i = 0; i < model_.outputs.size(); ++i) Return(results[i], i);
    for (size_t i = 0; i < variables.size(); ++i) {
      if (!nnacl::SameShape(variables[i].tensor, next[i].tensor))
        converter::Unsupported("standalone code has fixed shapes, but the state ", Quoted(model_.variables[i].name),
                               " changes its shape");
    }
    Assign(variables, next);
    return std::move(program_);
  }

 private:
  int AddBuffer(Kind kind, size_t size, size_t place = 0) {
    if (size > kMaxTensorBytes)
      converter::Unsupported("a tensor has ", size, " bytes, and in standalone code the most is ", kMaxTensorBytes);
    return program_.AddBuffer(kind, size, place);
  }

  Located Like(Tensor tensor) {
    tensor.data_ = nullptr;
    return {tensor, {AddBuffer(Kind::kArena, nnacl::ByteSize(tensor))}};
  }

  int AddWeight(Bytes bytes, bool lasts, const std::string& label) {
    return bytes.empty() ? Place::kNone : AddBuffer(Kind::kWeight, bytes.size(), weights_.Add(bytes, lasts, label));
  }

  Located Constant(const Value& value) {
    const std::string label = StrCat(
        TypeText(value.tensor), value.tensor.format_ == Format_Panels ? " in panels " : " ", CommentText(value.name));
    return {value.tensor, {AddWeight({value.tensor.data<std::byte>(), nnacl::ByteSize(value.tensor)}, true, label)}};
  }

  // Without data, its first value is zeros.
  Located AddState(const Tensor& first) {
    Located state{first, {AddBuffer(Kind::kState, nnacl::ByteSize(first), program_.state_size)}};
    program_.state_size += nnacl::RoundUp(state.size(), kBufferAlignment);
    state.tensor.data_ = nullptr;
    if (state.size() > 0)
      program_.reset.push_back(first.data_ ? CopyOf(state, Constant({"", first}))
                                           : Call{StrCat("std::memset($0, 0, ", state.size(), ");"), {state.place}});
    return state;
  }

  static Call CopyOf(const Located& target, const Located& source) {
    return {StrCat("std::memcpy($0, $1, ", source.size(), ");"), {target.place, source.place}, {target.place.buffer}};
  }

  void Copy(const Located& target, const Located& source) {
    if (source.size() > 0 && target.place.buffer != source.place.buffer)
      program_.calls.push_back(CopyOf(target, source));
  }

  // All at once: a source may be another's target.
  void Assign(std::span<const Located> targets, std::span<const Located> given) {
    std::vector sources(given.begin(), given.end());
    std::set<int> overwritten;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (overwritten.contains(sources[i].place.buffer)) Copy(sources[i] = Like(given[i].tensor), given[i]);
      overwritten.insert(targets[i].place.buffer);
    }
    for (size_t i = 0; i < sources.size(); ++i) Copy(targets[i], sources[i]);
  }

  // A result that fills a buffer is written straight to the caller's memory.
  void Return(const Located& result, size_t index) {
    program_.outputs.push_back(result.tensor);
    if (result.size() == 0) return;
    if (Buffer& buffer = program_.buffers[result.place.buffer];
        buffer.kind == Kind::kArena && buffer.size == result.size()) {
      buffer = {Kind::kOutput, buffer.size, index};
      return;
    }
    Copy({result.tensor, {AddBuffer(Kind::kOutput, result.size(), index)}}, result);
  }

  std::vector<Located> LowerGraph(const Graph& graph, std::span<const Located> inputs) {
    std::unordered_map<int32_t, Located> values;
    for (size_t i = 0; i < inputs.size(); ++i) values[graph.inputs[i]] = inputs[i];
    const auto find = [&](std::span<const int32_t> indices) {
      std::vector<Located> found;
      for (const int32_t index : indices)
        found.push_back(index == kAbsent                  ? Located()
                        : graph.values[index].is_constant ? Constant(graph.values[index])
                                                          : values.at(index));
      return found;
    };
    for (Segment& segment : CutIntoSegments(graph)) {
      const Node& node = segment.nodes.front();
      std::vector<int32_t> read;
      for (const Segment::Input& input : segment.inputs) read.push_back(input.value);
      const std::vector<Located> results = !segment.is_eager()            ? LowerSegment(graph, segment, find(read))
                                           : node.op->type == PrimType_If ? LowerIf(node, find(node.inputs))
                                                                          : LowerLoop(node, find(node.inputs));
      for (size_t i = 0; i < results.size(); ++i)
        values[segment.is_eager() ? node.outputs[i] : segment.outputs[i]] = results[i];
    }
    return find(graph.outputs);
  }

  std::vector<Located> LowerSegment(const Graph& graph, Segment& segment, std::span<const Located> inputs) {
    std::vector<const Tensor*> tensors;
    for (size_t i = 0; i < inputs.size(); ++i) {
      bool& keyed = segment.inputs[i].keyed;
      const bool is_known = inputs[i].tensor.data_ != nullptr;
      if (keyed && !is_known && inputs[i].size() > 0)
        Refuse(segment.nodes.front(), "its shape, or that of a later node, depends on the data");
      keyed = keyed || (is_known && inputs[i].size() <= kMaxKeyedBytes);
      tensors.push_back(&inputs[i].tensor);
    }
    Schedule schedule;
    NnaclContext context{};
    std::array<char, NNACL_MESSAGE_SIZE> message{};
    const Plan& plan = *plans_.emplace_back(
        provider_.PlanSegment({graph, segment, tensors, allocator_, context, message.data(), false}, schedule));
    std::vector<std::optional<Place>> places(schedule.memories.size());
    const std::function<Place(int)> start_of = [&](int index) {
      const Schedule::Memory& memory = schedule.memories[index];
      using enum Schedule::Memory::Kind;
      if (places[index]) return *places[index];
      if (memory.kind == kUnstored) return Place();
      return *(places[index] = memory.kind == kInput      ? inputs[memory.place].place
                               : memory.kind == kConstant ? Constant(graph.values[memory.place]).place
                               : memory.kind == kFolded
                                   ? Place{AddWeight(std::span(schedule.folded).subspan(memory.place, memory.size),
                                                     false, "worked out from constants and shapes")}
                               : memory.in_place_of != Schedule::kNone ? start_of(memory.in_place_of)
                                                                       : Place{AddBuffer(Kind::kArena, memory.size)});
    };
    const auto place_of = [&](const Tensor* tensor) {
      if (!tensor) return Place();
      const Schedule::Operand& operand = schedule.operands[tensor - plan.tensors.data()];
      const Place start = start_of(operand.memory);
      return Place{start.buffer, start.offset + operand.offset};
    };
    for (size_t i = 0; i < plan.calls.size(); ++i) {
      const Kernel& kernel = *plan.calls[i].kernel;
      const std::span steps = std::span(plan.steps).subspan(schedule.calls[i].first_step, kernel.steps);
      auto [call, operands] = HasDriver(kernel) ? DescribeDriver(kernel, program_)
                                                : DescribeReference(steps[0], IsRandom(*steps[0].op), program_);
      for (const Tensor* operand : operands) call.operands.push_back(place_of(operand));
      for (const Step& step : steps) {
        for (const Tensor* output : step.outputs) call.writes.insert(place_of(output).buffer);
        const std::string_view name = segment.nodes[schedule.steps[step.index].node].name;
        const Tensor* y = step.call().optional_output(0);
        call.labels.push_back(StrCat(name.empty() ? "An added node" : CommentText(name), " (",
                                     nnacl::NameOf(step.op->type), ")", y ? " -> " + TypeText(*y) : ""));
      }
      if (IsRandom(*steps[0].op)) call.writes.insert(random_state_);
      call.writes.erase(Place::kNone);
      call.scratch_size = kernel.scratch_size;
      program_.calls.push_back(std::move(call));
    }
    std::vector<Located> results;
    for (const Plan::Output& output : plan.outputs) results.push_back({*output.tensor, place_of(output.tensor)});
    return results;
  }

  static void CheckOneElement(const Node& node, const Located& operand) {
    if (operand.tensor.count() != 1)
      converter::Fail("node ", Quoted(node.name), " has a condition or a count of ", operand.tensor.count(),
                      " elements");
  }

  std::vector<Located> LowerIf(const Node& node, std::span<const Located> inputs) {
    CheckOneElement(node, inputs[0]);
    const auto lower = [&](bool condition) {
      return LowerGraph(model_.graphs[node.Get(condition ? nnacl::kThenBody : nnacl::kElseBody)], inputs.subspan(1));
    };
    if (const auto* known = inputs[0].tensor.data<uint8_t>()) return lower(*known != 0);
    std::optional<std::vector<Located>> results;
    for (const bool condition : {true, false}) {
      program_.calls.push_back(condition ? Call{"if (Read<uint8_t>($0) != 0) {",
                                                {inputs[0].place},
                                                {},
                                                {CommentText(node.name) + " (If)"},
                                                Call::Kind::kOpen}
                                         : Call{.statement = "} else {", .kind = Call::Kind::kElse});
      const size_t start = program_.calls.size();
      std::vector<Located> own;
      try {
        own = lower(condition);
      } catch (const converter::Failure& failure) {
        // As in the runtime, a branch that does not take these shapes only fails the runs that reach it.
        if (failure.code != Code::kInvalidInput || (!condition && !results)) throw;
        program_.calls.resize(start);
        program_.calls.push_back({.statement = "return 1;", .labels = {"This branch does not take these shapes."}});
        continue;
      }
      if (!results)
        std::ranges::transform(own, std::back_inserter(results.emplace()),
                               [&](const Located& result) { return Like(result.tensor); });
      for (size_t i = 0; i < own.size(); ++i) {
        if (!nnacl::SameShape(own[i].tensor, (*results)[i].tensor)) Refuse(node, "its branches give different shapes");
        Copy((*results)[i], own[i]);
      }
    }
    program_.calls.push_back({.statement = "}", .kind = Call::Kind::kClose});
    return results.value_or(std::vector<Located>());
  }

  std::vector<Located> LowerLoop(const Node& node, std::vector<Located> arguments) {
    static constexpr uint8_t kTrue = 1;
    arguments.resize(std::max<size_t>(arguments.size(), 2));
    const Located trips = arguments[0], condition = arguments[1];
    const bool counts = trips.place.buffer != Place::kNone, tests = condition.place.buffer != Place::kNone;
    if (!counts && !tests) converter::Fail("the loop ", Quoted(node.name), " never ends");
    if (counts) CheckOneElement(node, trips);
    if (tests) CheckOneElement(node, condition);
    // The condition is carried like the others.
    if (!tests) arguments[1] = Constant({"true", nnacl::MakeTensor(DataType_Bool, {}, &kTrue)});
    arguments[1].tensor = nnacl::MakeTensor(DataType_Bool, {}, arguments[1].tensor.data_);
    const bool starts = arguments[1].tensor.data_ && *arguments[1].tensor.data<uint8_t>() != 0;
    const std::span carried = std::span(arguments).subspan(1, 1 + node.Get(nnacl::kCarriedCount));
    for (Located& value : carried) {
      const Located first = std::exchange(value, Like(value.tensor));
      Copy(value, first);
    }
    arguments[0] = Like(nnacl::MakeTensor(DataType_Int64, {}));
    const std::string trip = StrCat("trip", loops_++);
    const std::string goes_on =
        counts ? trip + " < Read<int64_t>($0)" + (tests ? " && Read<uint8_t>($1) != 0" : "") : "Read<uint8_t>($1) != 0";
    program_.calls.push_back({StrCat("for (int64_t ", trip, " = 0; ", goes_on, "; ++", trip, ") {"),
                              {trips.place, carried[0].place},
                              {},
                              {CommentText(node.name) + " (Loop)"},
                              Call::Kind::kOpenLoop});
    program_.calls.push_back(
        {StrCat("std::memcpy($0, &", trip, ", 8);"), {arguments[0].place}, {arguments[0].place.buffer}});
    // Within a trip, a condition that is tested is true.
    std::vector<Located> given = arguments;
    if (tests) given[1] = Constant({"true", nnacl::MakeTensor(DataType_Bool, {}, &kTrue)});
    const std::vector<Located> returned = LowerGraph(model_.graphs[node.Get(nnacl::kLoopBody)], given);
    CheckOneElement(node, returned[0]);
    const bool never_stops = !tests || (starts && returned[0].tensor.data_ && *returned[0].tensor.data<uint8_t>() != 0);
    std::vector<Located> results(carried.begin() + 1, carried.end());
    for (size_t i = 1; i < carried.size(); ++i) {
      if (!nnacl::SameShape(returned[i].tensor, carried[i].tensor)) Refuse(node, "what it carries changes its shape");
    }
    for (const Located& slice : std::span(returned).subspan(carried.size())) {
      if (!trips.tensor.data_ || !never_stops) Refuse(node, "the length of what it stacks depends on the data");
      nnacl::Shape shape = nnacl::ShapeOf(slice.tensor);
      shape.insert(0, std::max<int64_t>(*trips.tensor.data<int64_t>(), 0));
      if (!nnacl::IsValidShape(shape)) Refuse(node, "what it stacks is too large");
      const Located& stack = results.emplace_back(Like(nnacl::MakeTensor(slice.tensor.dtype(), shape)));
      if (stack.size() > 0)
        program_.calls.push_back({StrCat("std::memcpy(static_cast<std::byte*>($0) + ", trip, " * ", slice.size(),
                                         ", $1, ", slice.size(), ");"),
                                  {stack.place, slice.place},
                                  {stack.place.buffer}});
    }
    Assign(carried, std::span(returned).first(carried.size()));
    program_.calls.push_back({.statement = "}", .kind = Call::Kind::kClose});
    return results;
  }

  const Model& model_;
  const nnacl::Kernels kernels_;
  Weights& weights_;
  ThreadPool pool_{1};
  Allocator allocator_;
  StandaloneProvider provider_;
  // What is known of results lies in them.
  std::vector<std::unique_ptr<Plan>> plans_;
  Program program_;
  int random_state_ = Place::kNone, loops_ = 0;
};

}  // namespace

Program Lower(const Model& model, std::span<const Tensor> inputs, const Family& family, Weights& weights) {
  return Lowering(model, family, weights).Run(inputs);
}

}  // namespace linnet::standalone
