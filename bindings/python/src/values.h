// Python values as tensors, and back. NumPy's C API is used directly, because the buffer protocol and DLPack cost more
// a call and know neither strings nor the types of ml_dtypes.
#ifndef BINDINGS_PYTHON_SRC_VALUES_H_
#define BINDINGS_PYTHON_SRC_VALUES_H_

#include <list>
#include <span>
#include <vector>

#include "interop.h"

namespace linnet::python {

using Containers = std::span<const linnet_container>;

inline Containers ContainersOf(const linnet_value_info& info) { return {info.containers, info.container_count}; }

void ImportNumPy();

// Lends Python values as tensors, which stay valid until Clear. An array that is already right is not copied.
class Loans {
 public:
  // A value of another type keeps that type, so that the session words the refusal.
  TensorView Lend(nb::handle value, const linnet_value_info& info) { return Lend(value, info, ContainersOf(info)); }
  // For a tensor whose declaration is not known yet.
  TensorView Lend(nb::handle value, const std::string& name);
  void Clear();

 private:
  TensorView Lend(nb::handle value, const linnet_value_info& info, Containers containers);
  TensorView LendStrings(nb::handle array, const linnet_value_info& info);

  std::vector<nb::object> objects_;
  std::list<std::vector<linnet_string>> strings_;
  std::list<std::vector<linnet_tensor>> lists_;
};

// A copy: an array, a list, or None for an empty optional.
// With `storage`, a large array takes the memory of the one made before it, if that one is gone.
nb::object ToPython(const TensorView& tensor, Containers containers = {}, nb::object* storage = nullptr);

}  // namespace linnet::python

#endif  // BINDINGS_PYTHON_SRC_VALUES_H_
