// Imports the blocks of a .ms file: its main graph, and those that calls reach.
#ifndef CONVERTER_IMPORT_MINDSPORE_BLOCKS_H_
#define CONVERTER_IMPORT_MINDSPORE_BLOCKS_H_

#include <unordered_map>

#include "converter/import/common/variables.h"
#include "converter/import/mindspore/file.h"

namespace linnet::converter::ms {

// The values of tensors, by their indices in the file.
using Bindings = std::unordered_map<uint32_t, Value>;

// Where a block's last node is a call, it goes on in one of these, and does not come back.
struct Jumps {
  std::vector<int64_t> targets;
  // For each target, the tensors that are its arguments.
  std::vector<Indices> arguments;
  // The tensor that picks among several.
  std::optional<uint32_t> selector;
  // Whether it is an index, and not a condition.
  bool is_indexed = false;
};

struct BasicBlock {
  Indices inputs, outputs;
  // Without a last call.
  Indices nodes;
  Jumps jumps;
};

class BasicBlocks {
 public:
  explicit BasicBlocks(const File& file);

  const File& file() const { return file_; }
  // The first is the main one. Fails on an index that is out of range.
  BasicBlock& operator[](int64_t index);
  int64_t size() const { return std::ssize(blocks_); }

  // Its own type, or in a training file the primitive that it trains as.
  PrimType RoleOf(const format::Node& node) const;

  // Builds a block's nodes at the cursor. `bindings` has its inputs, and gets all that it computes.
  void Import(const BasicBlock& block, Bindings& bindings);
  Values Find(const Indices& tensors, const Bindings& bindings, const format::Node* reader = nullptr);

  Variables variables;

 private:
  void ImportNode(const format::Node& node, Bindings& bindings);
  Value AsDeclared(Value value, uint32_t tensor) const;

  const File& file_;
  std::vector<BasicBlock> blocks_;
  Bindings constants_;
  bool trains_ = false;
};

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_BLOCKS_H_
