// Names and cuts a graph whose nodes refer to their tensors by number.
#ifndef CONVERTER_IMPORT_COMMON_INDEXED_GRAPH_H_
#define CONVERTER_IMPORT_COMMON_INDEXED_GRAPH_H_

#include <unordered_map>

#include "converter/import/common/cutting.h"

namespace linnet::converter {

using Indices = std::vector<uint32_t>;

class TensorNames {
 public:
  // Makes the names distinct, and fills in those that are empty. The tensors in `first` have the first claim to theirs.
  TensorNames(std::vector<std::string> given, const Indices& first);

  // These fail on an index that is out of range.
  const std::string& operator[](uint32_t index) const;
  Names Of(const Indices& indices) const;

  bool contains(const std::string& name) const { return indices_.contains(name); }
  Indices Find(const Names& names) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> indices_;
};

struct IndexedGraph {
  Indices inputs, outputs;
  // In an order in which they can run.
  Indices nodes;
};

struct NodeOperands {
  Indices inputs, outputs;
  // Whether it stays though nothing reads its outputs.
  bool has_effects = false;
};

bool AsksForCut(const Options& options);

// Keeps the nodes that the chosen outputs need, and those with effects.
void Cut(IndexedGraph& graph, const TensorNames& names, const Options& options,
         const std::function<NodeOperands(uint32_t node)>& operands_of);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_INDEXED_GRAPH_H_
