// What kernels work out from constants, such as the index of a table. All of a session's plans share it.
#ifndef RUNTIME_DISPATCH_PREPARED_CONSTANTS_H_
#define RUNTIME_DISPATCH_PREPARED_CONSTANTS_H_

#include <memory>
#include <vector>

#include "nnacl/core/call.h"

namespace linnet {

class PreparedConstants {
 public:
  // What `make()` gives for a call with these constants. It lasts while a kernel holds it, and so while they are where
  // they are.
  template <typename Make>
  auto Find(const nnacl::Call& call, std::span<const nnacl::Tensor* const> constants, const Make& make)
      -> decltype(make()) {
    std::vector<uintptr_t> key{static_cast<uintptr_t>(call.type()),
                               reinterpret_cast<uintptr_t>(call.parameter->attributes_)};
    for (const nnacl::Tensor* constant : constants) {
      key.push_back(reinterpret_cast<uintptr_t>(constant->data_));
      key.push_back(constant->count() * DataType_END + constant->dtype());
    }
    std::erase_if(entries_, [](const Entry& entry) { return entry.prepared.expired(); });
    for (const Entry& entry : entries_) {
      if (entry.key == key)
        return std::static_pointer_cast<typename decltype(make())::element_type>(entry.prepared.lock());
    }
    auto prepared = make();
    entries_.push_back({std::move(key), prepared});
    return prepared;
  }

 private:
  struct Entry {
    std::vector<uintptr_t> key;
    std::weak_ptr<const void> prepared;
  };

  std::vector<Entry> entries_;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_PREPARED_CONSTANTS_H_
