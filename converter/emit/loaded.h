// A graph as a model that the runtime has loaded from memory.
#ifndef CONVERTER_EMIT_LOADED_H_
#define CONVERTER_EMIT_LOADED_H_

#include "converter/emit/writer.h"
#include "converter/ir/invocation.h"
#include "linnet/linnet.hpp"

namespace linnet::converter {

class LoadedGraph {
 public:
  // Variables and inputs with defaults are plain inputs and outputs here. Fails if the runtime refuses the file.
  LoadedGraph(const Graph& finished, const Interface& interface, Namer namer = {});

  const api::Model& model() const { return model_; }
  size_t file_size() const { return file_size_; }
  api::Session NewSession(const api::SessionOptions& options = {}) const;

 private:
  std::unique_ptr<std::byte[]> memory_;
  size_t file_size_;
  api::Model model_;
};

Status RunSession(api::Session& session, const Arrays& inputs);

Array Borrowed(const TensorView& tensor);

// Copies an output of the latest run: the tensor itself, or those in its list.
Arrays CopyOutput(const api::Session& session, size_t index);

}  // namespace linnet::converter

#endif  // CONVERTER_EMIT_LOADED_H_
