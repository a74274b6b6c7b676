// What a model needs of a build, by the names that `linnet crop` lists.
#ifndef CONVERTER_EMIT_STANDALONE_NEEDS_H_
#define CONVERTER_EMIT_STANDALONE_NEEDS_H_

#include <set>
#include <string>

#include "runtime/model/model.h"

namespace linnet {

struct Needs {
  std::set<std::string> operators, dtypes, kernels;
  bool trains = false;
};

Needs NeedsOf(const Model& model);

}  // namespace linnet

#endif  // CONVERTER_EMIT_STANDALONE_NEEDS_H_
