#include "converter/ir/graph.h"

#include <unordered_map>
#include <unordered_set>

#include "converter/ir/permutation.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

// Enough for any one fusion. Without a bound, merging a long chain would take quadratic time.
constexpr size_t kMaxSources = 16;

thread_local Cursor* current_cursor = nullptr;
thread_local uint64_t edit_count = 0;

using Copies = std::unordered_map<const ValueInfo*, Value>;

Values CopiesOf(const Values& values, Copies& copies) {
  Values result;
  for (const Value& value : values) {
    Value& copy = copies[value.get()];
    if (value && !copy) {
      copy = Value(Type{});
      *copy.get() = {value->type, value->name,          value->constant, value->is_literal, value->elements,         {},
                     {},          value->source_tensor, value->encoding, value->derivation, value->derivation_output};
      copy->is_stored = value->is_stored;
    }
    result.push_back(copy);
  }
  return result;
}

std::unique_ptr<Graph> CloneWith(const Graph& graph, Copies& copies) {
  auto clone = std::make_unique<Graph>();
  clone->inputs = CopiesOf(graph.inputs, copies);
  for (const Node& node : graph.nodes()) {
    if (node.erased() || node.type == PrimType_NONE) continue;
    Node& copy = Graph::Insert(clone->result(), node.type, CopiesOf(node.inputs(), copies), node.attributes);
    for (const auto& body : node.bodies) copy.bodies.push_back(CloneWith(*body, copies));
    for (const Value& output : CopiesOf(node.outputs, copies)) copy.AddOutput(output);
    copy.origin = node.origin;
    copy.narrows_result = node.narrows_result;
  }
  clone->SetOutputs(CopiesOf(graph.outputs(), copies));
  return clone;
}

void CollectCaptures(const Graph& body, std::unordered_set<const ValueInfo*>& seen, Values& captures) {
  for (const Value& input : body.inputs) seen.insert(input.get());
  for (const Node& node : body.nodes()) {
    for (const Value& input : node.inputs()) {
      if (input && !input.is_constant() && seen.insert(input.get()).second) captures.push_back(input);
    }
    for (const auto& inner : node.bodies) CollectCaptures(*inner, seen, captures);
    for (const Value& output : node.outputs) seen.insert(output.get());
  }
}

// A layout pass leaves a Transpose in a value's place, and it is that node's input which will last.
void InheritSourceTensor(const Value& value, const SourceTensor& source_tensor) {
  if (!value->producer || value->source_tensor) return;
  value->source_tensor = source_tensor;
  if (value->producer->type != PrimType_Transpose) return;
  const auto perm = value->producer->Get(nnacl::kPerm);
  const Integers back = Inverse({perm.begin(), perm.end()});
  if (!back.empty())
    InheritSourceTensor(value->producer->input(0),
                        {source_tensor.id, source_tensor.perm.empty() ? back : Permuted(source_tensor.perm, back),
                         source_tensor.is_offset});
}

}  // namespace

void Origin::Merge(const Origin& other) {
  for (const auto& source : other.sources) {
    if (sources.size() < kMaxSources && std::ranges::count(sources, source) == 0) sources.push_back(source);
  }
}

std::string ToString(const SourceNode& source) {
  return StrCat("node ", Quoted(source.name), " (", source.op_type, ")");
}

std::string ToString(const Origin& origin) {
  std::string text;
  for (const auto& source : origin.sources) text += StrCat(text.empty() ? "" : ", ", ToString(*source));
  return text;
}

Node::Node(PrimType type, const Values& inputs, Attributes attributes) : type(type), attributes(std::move(attributes)) {
  for (size_t i = 0; i < inputs.size(); ++i) SetInput(i, inputs[i]);
}

Node::~Node() { Erase(); }

const Value& Node::input(size_t index) const {
  static const Value absent;
  return index < inputs_.size() ? inputs_[index] : absent;
}

void Node::SetInput(size_t index, const Value& value) {
  ++edit_count;
  if (index >= inputs_.size()) {
    inputs_.resize(index + 1);
    use_slots_.resize(index + 1);
  }
  if (ValueInfo* old = inputs_[index].get()) {
    const Use moved = old->uses[use_slots_[index]] = old->uses.back();
    moved.node->use_slots_[moved.index] = use_slots_[index];
    old->uses.pop_back();
  }
  inputs_[index] = value;
  if (ValueInfo* info = value.get()) {
    use_slots_[index] = info->uses.size();
    info->uses.push_back({this, index});
  }
}

void Node::AddOutput(const Value& value) {
  value->producer = this;
  outputs.push_back(value);
}

void Node::Erase() {
  for (size_t i = 0; i < inputs_.size(); ++i) SetInput(i, {});
  for (const Value& output : outputs) output.get()->producer = nullptr;
  inputs_.clear();
  outputs.clear();
  bodies.clear();
  erased_ = true;
}

Graph::Graph() {
  Node& result = nodes_.emplace_back(PrimType_NONE, Values(), Attributes());
  result.graph_ = this;
  result.position_ = nodes_.begin();
}

void Graph::SetOutputs(const Values& outputs) {
  result().Erase();
  result().erased_ = false;
  for (size_t i = 0; i < outputs.size(); ++i) result().SetInput(i, outputs[i]);
}

Node& Graph::Insert(Node& next, PrimType type, const Values& inputs, Attributes attributes) {
  const auto position = next.graph_->nodes_.emplace(next.position_, type, inputs, std::move(attributes));
  position->graph_ = next.graph_;
  position->position_ = position;
  return *position;
}

void Graph::Splice(Node& next, Graph& body) {
  const auto end = body.result().position_;
  for (auto node = body.nodes_.begin(); node != end; ++node) node->graph_ = next.graph_;
  next.graph_->nodes_.splice(next.position_, body.nodes_, body.nodes_.begin(), end);
}

void Graph::Sweep() {
  for (auto node = nodes_.begin(); node != nodes_.end();) {
    for (const auto& body : node->bodies) body->Sweep();
    node = node->erased() ? nodes_.erase(node) : std::next(node);
  }
}

void ForEachNode(Graph& graph, const std::function<void(Node&)>& visit) {
  for (Node& node : graph.nodes()) {
    if (node.erased() || node.type == PrimType_NONE) continue;
    for (const auto& body : node.bodies) ForEachNode(*body, visit);
    visit(node);
  }
}

void ReplaceUses(const Value& from, const Value& to) {
  // The references may point into a node's inputs, which are about to change.
  const std::array<Value, 2> held{from, to};
  const auto& [old, fresh] = held;
  if (old == fresh) return;
  while (!old->uses.empty()) old->uses.back().node->SetInput(old->uses.back().index, fresh);
  if (!fresh->producer) return;
  if (fresh->name.empty()) fresh->name = old->name;
  if (old->source_tensor) InheritSourceTensor(fresh, *old->source_tensor);
}

uint64_t EditCount() { return edit_count; }

Values CapturesOf(const Node& node) {
  if (node.bodies.empty()) return {};
  std::unordered_set<const ValueInfo*> seen;
  Values captures;
  for (const auto& body : node.bodies) CollectCaptures(*body, seen, captures);
  return captures;
}

Values OperandsOf(const Node& node) {
  Values operands = node.inputs();
  std::erase(operands, Value());
  for (const Value& capture : CapturesOf(node)) operands.push_back(capture);
  return operands;
}

std::unique_ptr<Graph> Clone(const Graph& graph) {
  Copies copies;
  return CloneWith(graph, copies);
}

Cursor::Cursor(Node& next, Origin origin)
    : next(next), origin(std::move(origin)), outer_(std::exchange(current_cursor, this)) {}

Cursor::~Cursor() { current_cursor = outer_; }

Cursor& Cursor::Current() {
  if (!current_cursor) throw Failure(Code::kInternal, "a node was built without a cursor");
  return *current_cursor;
}

Node& Cursor::Insert(PrimType type, const Values& inputs, Attributes attributes) {
  Node& node = Graph::Insert(next, type, inputs, std::move(attributes));
  node.origin = origin;
  inserted.push_back(&node);
  return node;
}

}  // namespace linnet::converter
