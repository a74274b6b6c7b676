#include "runtime/providers/xnnpack/weights.h"

#include <xnnpack.h>

#include <map>
#include <mutex>
#include <tuple>

namespace linnet::xnnpack {
namespace {

using Key = std::tuple<const void*, Format, int64_t, int64_t>;

struct Registry {
  std::mutex mutex;
  std::map<Key, SharedFloats::weak_type> copies;
};

std::vector<float> Unpack(const nnacl::Tensor& constant, int64_t rows, int64_t depth) {
  std::vector<float> floats(rows * depth + XNN_EXTRA_BYTES / sizeof(float));
  for (int64_t n = 0; n < rows; ++n) {
    for (int64_t k = 0; k < depth; ++k) {
      floats[n * depth + k] = constant.data<float>()[nnacl::MatrixOffset(constant.format_, depth, n, k)];
    }
  }
  return floats;
}

// Takes its entry with it. It shares the registry, since an app's static session may outlive our statics.
class Copy {
 public:
  Copy(std::shared_ptr<Registry> registry, Key key, std::vector<float> floats)
      : registry_(std::move(registry)), key_(std::move(key)), floats_(std::move(floats)) {}
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;

  ~Copy() {
    const std::lock_guard lock(registry_->mutex);
    // Another thread may have put a new copy there already.
    const auto entry = registry_->copies.find(key_);
    if (entry != registry_->copies.end() && entry->second.expired()) registry_->copies.erase(entry);
  }

  const std::vector<float>& floats() const { return floats_; }

 private:
  std::shared_ptr<Registry> registry_;
  Key key_;
  std::vector<float> floats_;
};

}  // namespace

SharedFloats RowMajor(const nnacl::Tensor& constant) {
  static const auto registry = std::make_shared<Registry>();
  const int64_t rows = constant.dim(0), depth = constant.count(1, constant.rank());
  const Key key{constant.data_, constant.format_, rows, depth};

  // Declared before the lock, which its destructor takes if the entry cannot be allocated.
  std::shared_ptr<const Copy> copy;
  const std::lock_guard lock(registry->mutex);
  if (const auto entry = registry->copies.find(key); entry != registry->copies.end()) {
    if (SharedFloats known = entry->second.lock()) return known;
  }
  copy = std::make_shared<const Copy>(registry, key, Unpack(constant, rows, depth));
  SharedFloats floats(copy, &copy->floats());
  registry->copies[key] = floats;
  return floats;
}

}  // namespace linnet::xnnpack
