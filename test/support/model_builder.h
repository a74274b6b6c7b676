// Builds small .lnt files without the converter, so that tests can also build wrong ones.
#ifndef TEST_SUPPORT_MODEL_BUILDER_H_
#define TEST_SUPPORT_MODEL_BUILDER_H_

#include <deque>

#include "nnacl/core/attribute.h"
#include "nnacl/core/tensor.h"
#include "schema/container.h"

namespace linnet::test {

using File = std::vector<std::byte>;
using Integers = std::vector<int64_t>;

// Seeded numbers from -1 to 1.
std::vector<float> Noise(size_t count, unsigned seed = 0);

schema::AttributeT Set(const nnacl::Attribute& declared, Integers values);

// Tensors are indices into the current graph. A node and its output are both named "n<index of the output>".
class ModelBuilder {
 public:
  ModelBuilder() { BeginGraph(); }

  // What follows goes into the next graph.
  void BeginGraph();
  // -1 is a size that may vary.
  int Input(const std::string& name, const Integers& shape, DataType dtype = DataType_Float32);
  int Constant(DataType dtype, const Integers& shape, Bytes bytes, Format format = Format_Plain);
  int Constant(const Integers& vector);
  int Constant(const Integers& shape, const std::vector<float>& values);
  // Noise, scaled so that a product with it keeps its size.
  int Weights(const Integers& shape, Format format = Format_Plain);
  int Node(PrimType type, const std::vector<int>& inputs, const std::vector<schema::AttributeT>& attributes = {},
           DataType dtype = DataType_Float32);
  void Output(int tensor) { graph().outputs.push_back(tensor); }

  schema::ModelT& model() { return model_; }
  schema::GraphT& graph() { return *model_.graphs.back(); }
  // Call it once.
  File Finish();

 private:
  int AddTensor(const std::string& name, DataType dtype, const Integers& shape);

  schema::ModelT model_;
  schema::Writer writer_;
  std::deque<File> weights_;
};

}  // namespace linnet::test

#endif  // TEST_SUPPORT_MODEL_BUILDER_H_
