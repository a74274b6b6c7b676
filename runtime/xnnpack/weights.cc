#include "runtime/xnnpack/weights.h"

#include <xnnpack.h>

#include <map>
#include <mutex>
#include <tuple>

namespace linnet::xnnpack {
namespace {

SharedFloats Unpack(const nnacl::Tensor& constant, int64_t rows, int64_t depth) {
  auto copy = std::make_shared<std::vector<float>>(rows * depth + XNN_EXTRA_BYTES / sizeof(float));
  for (int64_t n = 0; n < rows; ++n) {
    for (int64_t k = 0; k < depth; ++k) {
      (*copy)[n * depth + k] = constant.data<float>()[nnacl::MatrixOffset(constant.format_, depth, n, k)];
    }
  }
  return copy;
}

}  // namespace

SharedFloats RowMajor(const nnacl::Tensor& constant) {
  static std::mutex mutex;
  static std::map<std::tuple<const void*, Format, int64_t, int64_t>, SharedFloats::weak_type> copies;
  static size_t size_after_sweep = 0;

  const int64_t rows = constant.dim(0), depth = constant.count(1, constant.rank());
  const std::lock_guard lock(mutex);
  if (copies.size() > 2 * size_after_sweep) {
    std::erase_if(copies, [](const auto& entry) { return entry.second.expired(); });
    size_after_sweep = copies.size();
  }
  SharedFloats::weak_type& known = copies[{constant.data_, constant.format_, rows, depth}];
  SharedFloats copy = known.lock();
  if (!copy) known = copy = Unpack(constant, rows, depth);
  return copy;
}

}  // namespace linnet::xnnpack
