// The axes of a model's inputs and variables that the converter relied on being equal.
#ifndef RUNTIME_SESSION_TIED_AXES_H_
#define RUNTIME_SESSION_TIED_AXES_H_

#include <utility>
#include <vector>

#include "runtime/session/executor.h"

namespace linnet {

class TiedAxes {
 public:
  // Among so many of the main graph's first inputs.
  TiedAxes(const Model& model, size_t inputs);

  // `executor` has been given those inputs.
  Status Check(Executor& executor) const;

 private:
  struct Axis {
    const linnet_value_info* declared;
    size_t input;
    int axis;
  };

  std::vector<std::pair<Axis, Axis>> ties_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_TIED_AXES_H_
