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
  TensorView Lend(nb::handle value, const linnet_value_info& info, bool takes_any_truth = false) {
    return Lend(value, info, ContainersOf(info), takes_any_truth);
  }
  // For a tensor whose declaration is not known yet.
  TensorView Lend(nb::handle value, const std::string& name);
  void Clear();

 private:
  TensorView Lend(nb::handle value, const linnet_value_info& info, Containers containers, bool takes_any_truth = false);
  TensorView LendStrings(nb::handle array, const linnet_value_info& info);

  std::vector<nb::object> objects_;
  std::list<std::vector<linnet_string>> strings_;
  std::list<std::vector<linnet_tensor>> lists_;
};

// A copy: an array, a list, or None for an empty optional.
nb::object ToPython(const TensorView& tensor, Containers containers = {});

// The memory of one output's large arrays. A run writes straight into it, and it is used again once its array is gone:
// fresh pages cost more than a copy does, and malloc gives large blocks back to the system.
class ResultMemory {
 public:
  // Room for a result like the last one. It is empty if that was small.
  std::span<std::byte> Offer();
  // As ToPython, but a tensor that lies in the latest offer is not copied.
  nb::object Adopt(const TensorView& tensor, Containers containers);

 private:
  // A loop holds one result while the next is made. The first is the one on offer.
  std::array<nb::object, 2> blocks_;
  std::span<std::byte> offer_;
  size_t last_size_ = 0, wanted_size_ = 0;
};

}  // namespace linnet::python

#endif  // BINDINGS_PYTHON_SRC_VALUES_H_
