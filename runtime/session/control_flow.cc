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

class IfRunner final : public SegmentRunner {
 public:
  IfRunner(Executor& executor, const Node& node)
      : executor_(executor),
        node_(node),
        inputs_(executor.SlotsOf(node.inputs)),
        outputs_(executor.SlotsOf(node.outputs)) {}

  Status Run() override {
    LINNET_ASSIGN(const bool condition, OnlyElement<uint8_t>(node_, "condition", inputs_[0]->tensor));
    Context& context = executor_.context();
    std::optional<Executor>& body = condition ? then_ : else_;
    if (!body)
      body.emplace(context, BodyOf(executor_, node_, condition ? nnacl::kThenBody : nnacl::kElseBody),
                   Executor::Role::kBody);
    for (size_t i = 1; i < inputs_.size(); ++i) {
      Slot& input = *body->input_slots()[i - 1];
      context.Share(input, *inputs_[i]);
      input.outer = inputs_[i];
    }
    LINNET_TRY(body->Run());
    for (size_t i = 0; i < outputs_.size(); ++i) context.Share(*outputs_[i], *body->output_slots()[i]);
    body->DropInputs();
    body->DropResults();
    return {};
  }

 private:
  Executor& executor_;
  const Node& node_;
  std::vector<Slot*> inputs_, outputs_;
  std::optional<Executor> then_;
  std::optional<Executor> else_;
};

class LoopRunner final : public SegmentRunner {
 public:
  LoopRunner(Executor& executor, const Node& node)
      : node_(node),
        carried_(node.Get(nnacl::kCarriedCount)),
        context_(executor.context()),
        body_(context_, BodyOf(executor, node, nnacl::kLoopBody), Executor::Role::kBody),
        inputs_(executor.SlotsOf(node.inputs)),
        outputs_(executor.SlotsOf(node.outputs)) {
    inputs_.resize(std::max(inputs_.size(), kFirstArgument));
    for (const Slot* output : outputs_) {
      if (RefersToHeap(output->tensor)) roots_.push_back(&output->tensor);
    }
  }

  Status Run() override {
    int64_t trips = INT64_MAX, trip = 0;
    uint8_t condition = 1;
    if (inputs_[0]) {
      LINNET_ASSIGN(trips, OnlyElement<int64_t>(node_, "trip count", inputs_[0]->tensor));
    }
    if (inputs_[1]) {
      LINNET_ASSIGN(condition, OnlyElement<uint8_t>(node_, "condition", inputs_[1]->tensor));
    }
    if (!inputs_[0] && !inputs_[1])
      return Failure(node_, "it has neither a trip count nor a condition, so it never ends");
    body_.input(0) = nnacl::MakeTensor(DataType_Int64, {}, &trip);
    body_.input(1) = nnacl::MakeTensor(DataType_Bool, {}, &condition);
    for (size_t i = kFirstArgument; i < inputs_.size(); ++i) context_.Share(*body_.input_slots()[i], *inputs_[i]);
    for (size_t i = 0; i < carried_; ++i) context_.Share(*outputs_[i], *inputs_[kFirstArgument + i]);
    for (size_t i = carried_; i < outputs_.size(); ++i) LINNET_TRY(StartStack(i));
    const Heap::Mark start = context_.heap.Now();
    uint64_t next_collection = kMinGarbage;

    for (; trip < trips && (condition || !inputs_[1]); ++trip) {
      LINNET_TRY(CountTrip());
      LINNET_TRY(body_.Run());
      for (size_t i = carried_; i < outputs_.size(); ++i) LINNET_TRY(Stack(i, trip));
      for (size_t i = 0; i < carried_; ++i) {
        context_.Share(*outputs_[i], *body_.output_slots()[1 + i]);
        // Anything else, such as the trip's number or a plan's constant, may be gone in the next trip.
        if (!context_.buffers.Holds(outputs_[i]->pooled)) context_.MakePrivate(*outputs_[i]);
      }
      LINNET_ASSIGN(condition, OnlyElement<uint8_t>(node_, "body's condition", body_.output(0)));
      body_.DropResults();
      if (context_.heap.BytesSince(start) > next_collection) next_collection = CollectGarbage(start);
      for (size_t i = 0; i < carried_; ++i) context_.Share(*body_.input_slots()[kFirstArgument + i], *outputs_[i]);
    }
    body_.DropInputs();
    return {};
  }

 private:
  // Of the node and of its body alike.
  static constexpr size_t kFirstArgument = 2;

  // Less is not worth a collection.
  static constexpr uint64_t kMinGarbage = 256 << 10;

  static bool RefersToHeap(const Tensor& tensor) {
    return tensor.dtype() == DataType_Handle || tensor.dtype() == DataType_String;
  }

  // Between trips, only the outputs refer to what the loop has put on the heap. Returns the size at which to collect
  // again: twice the work of this collection, so that all of them together take time in proportion to the loop's own.
  uint64_t CollectGarbage(const Heap::Mark& start) {
    for (size_t i = 0; i < carried_; ++i) {
      if (RefersToHeap(outputs_[i]->tensor)) context_.MakePrivate(*outputs_[i]);
    }
    context_.heap.Collect(start, roots_);
    uint64_t work = context_.heap.BytesSince(start);
    for (const Tensor* root : roots_) work += nnacl::ByteSize(*root);
    return kMinGarbage + 2 * work;
  }

  Status CountTrip() const {
    if (context_.cancellation.Stopped(Cancellation::kUnmeasured)) return context_.cancellation.Failure();
    if (context_.trips_left-- > 0) return {};
    const uint64_t limit = context_.options.Limit(LINNET_LIMIT_LOOP_TRIPS);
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
    outputs_[output]->tensor.data_ = context_.buffers.Take(outputs_[output]->pooled, kBufferAlignment);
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
    stack.tensor.data_ = context_.buffers.Extend(stack.pooled, used, used + size);
    std::copy_n(slice.data<std::byte>(), size, stack.tensor.data<std::byte>() + used);
    return {};
  }

  const Node& node_;
  size_t carried_;
  Context& context_;
  Executor body_;
  // While it runs, the first outputs hold the carried values.
  std::vector<Slot*> inputs_, outputs_;
  std::vector<const Tensor*> roots_;
};

}  // namespace

std::unique_ptr<SegmentRunner> MakeIfRunner(Executor& executor, const Node& node) {
  return std::make_unique<IfRunner>(executor, node);
}

std::unique_ptr<SegmentRunner> MakeLoopRunner(Executor& executor, const Node& node) {
  return std::make_unique<LoopRunner>(executor, node);
}

}  // namespace linnet
