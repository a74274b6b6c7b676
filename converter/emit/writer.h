// Lays a graph out as a .lnt file. The same graph gives the same bytes.
#ifndef CONVERTER_EMIT_WRITER_H_
#define CONVERTER_EMIT_WRITER_H_

#include <deque>
#include <map>
#include <unordered_map>

#include "converter/ir/constants/content.h"
#include "converter/ir/model.h"
#include "schema/container.h"

namespace linnet::converter {

// Gives the name under which an observer sees a tensor that the main graph computes; empty hides it.
using Namer = std::function<std::string(const Value&)>;

class FileImage;

// What a training file holds besides its main graph. schema/model.fbs describes it.
struct TrainingParts {
  schema::Optimizer optimizer;
  size_t trained;
  uint32_t fingerprint;
  const Graph &gradient, &prediction, &exporting;
  // The inference file, whose `trainable_constants` are the outputs of `exporting`.
  const FileImage& exported;
};

// It borrows the graph's constants.
class FileImage {
 public:
  // By default, tensors have the names of the ONNX tensors that they equal.
  FileImage(const Graph& graph, const Interface& interface, Namer namer = {});

  // A training file, whose main graph is `graph`.
  FileImage(const Graph& graph, const Interface& interface, const TrainingParts& training);

  // The file is these, end to end.
  std::span<const Bytes> pieces() const { return pieces_; }
  size_t size() const;
  size_t node_count() const;
  // Those with derivations, in the order of the file.
  const Values& trainable_constants() const { return trainable_constants_; }

 private:
  class GraphWriter;

  // Where a constant's bytes lie within the weights, and how many there are.
  std::pair<uint64_t, uint64_t> Store(const Value& constant);
  uint64_t Store(Bytes bytes);
  uint32_t AddGraph(const Graph& graph);
  void Finish(const Interface& interface);
  // Axes of inputs that get one code must have one size, so those of one dim_param that are not tied get a code each.
  int64_t SymbolCode(const std::string& symbol, const Dim& size);

  Namer namer_;
  schema::ModelT model_;
  schema::Writer writer_;
  std::unordered_map<Bytes, uint64_t, BytesHash, SameBytes> offsets_;
  std::map<std::pair<std::string, uint64_t>, int64_t> symbol_codes_;
  std::deque<std::string> string_tables_;
  std::vector<Bytes> pieces_;
  // For each stored tensor in order: its bytes, and its place among the trainable constants or -1.
  std::vector<std::pair<Bytes, int>> contents_;
  Values trainable_constants_;
  std::map<std::pair<const Derivation*, size_t>, uint64_t> trainable_offsets_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_EMIT_WRITER_H_
