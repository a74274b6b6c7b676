// Turns the verified FlatBuffer into a Model, checking each field as it is read.
#ifndef RUNTIME_MODEL_READ_H_
#define RUNTIME_MODEL_READ_H_

#include "runtime/model/model.h"
#include "schema/container.h"

namespace linnet {

// Bounds the items that loading visits by the size of the file.
class WorkBudget {
 public:
  explicit WorkBudget(size_t items) : left_(items) {}
  Status Spend(size_t items) {
    if (items > left_) return Error(Code::kInvalidModel, "its parts overlap");
    left_ -= items;
    return {};
  }

 private:
  size_t left_;
};

// Appends to model.graphs. The message of Code::kUnsupported is the name of what is lacking.
Status ReadGraph(const schema::Contents& contents, const schema::Graph& stored, WorkBudget& budget, Model& model);

// Reads what callers see: the main graph's inputs and outputs, and the metadata.
Status ReadInterface(const schema::Model& stored, WorkBudget& budget, Model& model);

}  // namespace linnet

#endif  // RUNTIME_MODEL_READ_H_
