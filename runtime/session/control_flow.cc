// Runs If and Loop. Each body has an executor, and so plans, of its own.
#include "nnacl/ops/control/control_flow.h"

#include "runtime/session/executor.h"

namespace linnet {
namespace {

const Graph& BodyOf(const Executor& executor, const Node& node, const nnacl::Body& attribute) {
  return executor.context().model.graphs[node.Get(attribute)];
}

template <typename... Arguments>
Status Failure(const Node& node, const char* format, const Arguments&... arguments) {
  std::array<char, NNACL_MESSAGE_SIZE> message{};
  nnacl::AppendMessage(message.data(), format, {arguments...});
  return node.Failure(NNACL_ERR, message.data());
}

template <typename T>
Result<T> OnlyElement(const Node& node, const char* role, const Tensor& tensor) {
  if (tensor.count() != 1) return Failure(node, "its {} has shape {}, but must be one element", role, tensor);
  return *tensor.data<T>();
}

class IfRunner final : public StretchRunner {
 public:
  IfRunner(Executor& executor, const Node& node)
      : executor_(executor),
        node_(node),
        inputs_(executor.TensorsOf(node.inputs)),
        outputs_(executor.TensorsOf(node.outputs)) {}

  Status Run() override {
    LINNET_ASSIGN(const bool condition, OnlyElement<uint8_t>(node_, "condition", *inputs_[0]));
    std::optional<Executor>& body = condition ? then_ : else_;
    if (!body)
      body.emplace(executor_.context(), BodyOf(executor_, node_, condition ? nnacl::kThenBody : nnacl::kElseBody));
    for (size_t i = 1; i < inputs_.size(); ++i) body->input(i - 1) = *inputs_[i];
    LINNET_TRY(body->Run());
    // The results stay where they are: only this node runs the body.
    for (size_t i = 0; i < outputs_.size(); ++i) *outputs_[i] = body->output(i);
    return {};
  }

 private:
  Executor& executor_;
  const Node& node_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
  std::optional<Executor> then_;
  std::optional<Executor> else_;
};

class LoopRunner final : public StretchRunner {
 public:
  LoopRunner(Executor& executor, const Node& node)
      : node_(node),
        carried_(node.Get(nnacl::kCarriedCount)),
        body_(executor.context(), BodyOf(executor, node, nnacl::kLoopBody)),
        inputs_(executor.TensorsOf(node.inputs)),
        outputs_(executor.SlotsOf(node.outputs)) {
    inputs_.resize(std::max(inputs_.size(), kFirstArgument));
    for (size_t i = 0; i < 2 * carried_; ++i) states_.emplace_back(executor.context().allocator);
  }

  Status Run() override {
    int64_t trips = INT64_MAX, trip = 0;
    uint8_t condition = 1;
    if (inputs_[0]) {
      LINNET_ASSIGN(trips, OnlyElement<int64_t>(node_, "trip count", *inputs_[0]));
    }
    if (inputs_[1]) {
      LINNET_ASSIGN(condition, OnlyElement<uint8_t>(node_, "condition", *inputs_[1]));
    }
    if (!inputs_[0] && !inputs_[1])
      return Failure(node_, "it has neither a trip count nor a condition, so it never ends");
    body_.input(0) = nnacl::MakeTensor(DataType_Int64, {}, &trip);
    body_.input(1) = nnacl::MakeTensor(DataType_Bool, {}, &condition);
    for (size_t i = kFirstArgument; i < inputs_.size(); ++i) body_.input(i) = *inputs_[i];
    for (size_t i = carried_; i < outputs_.size(); ++i) LINNET_TRY(StartStack(i));

    for (; trip < trips && (condition || !inputs_[1]); ++trip) {
      LINNET_TRY(CountTrip());
      LINNET_TRY(body_.Run());
      for (size_t i = carried_; i < outputs_.size(); ++i) LINNET_TRY(Stack(i, trip));
      // A result may lie in any of the body's inputs, so two sets of states take turns.
      const std::span states = std::span(states_).subspan(trip % 2 * carried_, carried_);
      for (size_t i = 0; i < carried_; ++i) states[i].Store(Returned(i));
      LINNET_ASSIGN(condition, OnlyElement<uint8_t>(node_, "body's condition", body_.output(0)));
      for (size_t i = 0; i < carried_; ++i) body_.input(kFirstArgument + i) = states[i].tensor;
    }
    for (size_t i = 0; i < carried_; ++i) outputs_[i]->tensor = body_.input(kFirstArgument + i);
    return {};
  }

 private:
  // Of the node and of its body alike.
  static constexpr size_t kFirstArgument = 2;

  Status CountTrip() const {
    Context& context = body_.context();
    if (context.watch.Stopped(Watch::kUnmeasured)) return context.watch.Failure();
    if (context.trips_left-- > 0) return {};
    const uint64_t limit = context.options.Limit(LINNET_LIMIT_LOOP_TRIPS);
    return node_.Failure(NNACL_ERR, StrCat("the run has made ", limit, " trips, which is the loop limit").c_str(),
                         Code::kOverLimit);
  }

  const Tensor& Returned(size_t output) const { return body_.output(1 + output); }

  Status Reshape(size_t output, int64_t slices, nnacl::Shape shape) {
    shape.insert(0, slices);
    if (!nnacl::IsValidShape(shape)) return Failure(node_, "a stacked result would have the invalid shape {}", shape);
    nnacl::AssignShape(outputs_[output]->tensor, shape);
    return {};
  }

  Status StartStack(size_t output) {
    const Graph& body = body_.graph();
    nnacl::Shape shape = nnacl::ShapeOf(body.values[body.outputs[1 + output]].tensor);
    for (int64_t& dim : shape) dim = std::max<int64_t>(dim, 0);
    outputs_[output]->tensor.data_ = outputs_[output]->storage.Reserve(0);
    return Reshape(output, 0, shape);
  }

  Status Stack(size_t output, int64_t trip) {
    Slot& stack = *outputs_[output];
    const Tensor& slice = Returned(output);
    if (const nnacl::Dims earlier = nnacl::ShapeOf(stack.tensor).subspan(1);
        trip > 0 && !std::ranges::equal(earlier, nnacl::ShapeOf(slice))) {
      return Failure(node_, "trip {} gives a slice of shape {}, after slices of shape {}", trip, slice, earlier);
    }
    LINNET_TRY(Reshape(output, trip + 1, nnacl::ShapeOf(slice)));
    const size_t size = nnacl::ByteSize(slice), used = trip * size;
    stack.tensor.data_ = stack.storage.Extend(used, used + size);
    std::copy_n(slice.data<std::byte>(), size, stack.storage.data() + used);
    return {};
  }

  const Node& node_;
  size_t carried_;
  Executor body_;
  std::vector<Tensor*> inputs_;
  std::vector<Slot*> outputs_;
  std::vector<Slot> states_;
};

}  // namespace

std::unique_ptr<StretchRunner> MakeIfRunner(Executor& executor, const Node& node) {
  return std::make_unique<IfRunner>(executor, node);
}

std::unique_ptr<StretchRunner> MakeLoopRunner(Executor& executor, const Node& node) {
  return std::make_unique<LoopRunner>(executor, node);
}

}  // namespace linnet
