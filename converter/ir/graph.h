// An editable graph of primitives. Bodies are open here: their nodes read outer values directly.
#ifndef CONVERTER_IR_GRAPH_H_
#define CONVERTER_IR_GRAPH_H_

#include <functional>
#include <list>

#include "converter/ir/attributes.h"
#include "converter/ir/value.h"
#include "nnacl/core/operator.h"

namespace linnet::converter {

class Graph;

struct SourceNode {
  std::string name;
  std::string op_type;
};

// Where a node came from.
struct Origin {
  // The ONNX nodes whose work it does. The first gives it its name.
  std::vector<std::shared_ptr<const SourceNode>> sources;
  std::string_view pass = "import";

  void Merge(const Origin& other);
};

// node "conv1" (Conv)
std::string ToString(const SourceNode& source);
std::string ToString(const Origin& origin);

class Node {
 public:
  Node(PrimType type, const Values& inputs, Attributes attributes);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  const nnacl::Operator& op() const { return *nnacl::FindOperator(type); }
  const Values& inputs() const { return inputs_; }
  // Empty for an operand that is left out.
  const Value& input(size_t index) const;
  const Value& output(size_t index = 0) const { return outputs[index]; }
  template <typename Declared>
  auto Get(const Declared& declared) const {
    return attributes.Get(declared);
  }
  Graph& graph() const { return *graph_; }
  std::list<Node>::iterator position() const { return position_; }
  bool erased() const { return erased_; }

  void SetInput(size_t index, const Value& value);
  void AddOutput(const Value& value);
  // Lets go of its operands and bodies. It stays in its graph, so that pointers to it are safe, until Graph::Sweep.
  void Erase();

  // PrimType_NONE for the node that returns a graph's outputs.
  PrimType type;
  Attributes attributes;
  Values outputs;
  // In the order of the operator's Body attributes.
  std::vector<std::unique_ptr<Graph>> bodies;
  Origin origin;
  // A Cast back from the wider type that its producer computed in, which the source model did not ask for.
  bool narrows_result = false;

 private:
  friend class Graph;

  Values inputs_;
  // Where each input's Use is within that value's uses, so that it is removed in constant time.
  std::vector<size_t> use_slots_;
  Graph* graph_ = nullptr;
  std::list<Node>::iterator position_;
  bool erased_ = false;
};

class Graph {
 public:
  Graph();

  // In an order in which they can run. The last one is `result()`.
  std::list<Node>& nodes() { return nodes_; }
  const std::list<Node>& nodes() const { return nodes_; }
  // Its inputs are the graph's outputs, so being an output is a use like any other.
  Node& result() { return nodes_.back(); }
  const Values& outputs() const { return nodes_.back().inputs(); }
  void SetOutputs(const Values& outputs);

  // Makes a node without outputs just before `next`, and checks nothing. Emit is the usual way.
  static Node& Insert(Node& next, PrimType type, const Values& inputs, Attributes attributes);
  // Moves the nodes of `body`, but for its result, to just before `next`.
  static void Splice(Node& next, Graph& body);
  // Frees the erased nodes, in bodies too.
  void Sweep();

  Values inputs;

 private:
  std::list<Node> nodes_;
};

// Visits each node that is not erased, in order, after those of its bodies. Nodes may be inserted and erased meanwhile.
void ForEachNode(Graph& graph, const std::function<void(Node&)>& visit);

// Makes all that read `from` read `to`, which equals it in every run. `to` inherits a name and a source tensor if it
// has none.
void ReplaceUses(const Value& from, const Value& to);

// It grows whenever this thread changes what a node reads.
uint64_t EditCount();

// The values that a node's bodies read from outside, constants excepted, in the order of first use.
Values CapturesOf(const Node& node);

// The inputs that are not left out, and then the captures.
Values OperandsOf(const Node& node);

// A copy that shares only the data of constants.
std::unique_ptr<Graph> Clone(const Graph& graph);

// While it lives, the builder puts this thread's new nodes just before `next`, and gives them this origin.
class Cursor {
 public:
  Cursor(Node& next, Origin origin);
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor();

  static Cursor& Current();
  Node& Insert(PrimType type, const Values& inputs, Attributes attributes);

  Node& next;
  Origin origin;
  std::vector<Node*> inserted;

 private:
  Cursor* outer_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_GRAPH_H_
