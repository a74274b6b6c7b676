// An input of a session: checked against the model, and copied where it cannot be read in place.
#ifndef RUNTIME_SESSION_INPUT_H_
#define RUNTIME_SESSION_INPUT_H_

#include "runtime/session/context.h"

namespace linnet {

// `role` is "input", say.
Status CheckIndex(const char* role, size_t index, size_t count);

bool FitsDeclaredShape(nnacl::Dims shape, const linnet_value_info& declared);

// A caller's value for a variable.
Result<Tensor> CheckedState(const char* role, const linnet_tensor& given, const linnet_value_info& declared);

class Input {
 public:
  Input(const linnet_value_info& declared, Allocator& allocator, const Tensor* default_value = nullptr)
      : declared_(&declared),
        default_(default_value),
        uses_default_(default_value != nullptr),
        copies_{Pool(allocator), Pool(allocator)},
        converted_(allocator) {}

  // `is_output` says that the data is the session's own, which the next run overwrites.
  Status Set(const linnet_tensor& given, bool is_output);
  Status UseDefault();
  // The tensor for this run, with the items of a list boxed.
  Result<Tensor> Get(Context& context) const;

  // Of a tensor that is set.
  const linnet_tensor* tensor() const { return tensor_ ? &*tensor_ : nullptr; }
  // Makes room for copies of tensors like that one.
  void ReserveCopies();
  // Lends the memory that the next value is converted into.
  Buffer& UnsetForConversion() {
    Unset();
    return converted_;
  }

 private:
  // After a value that was refused, a run must not fall back on the default.
  void Unset() {
    tensor_.reset();
    uses_default_ = false;
  }

  const linnet_value_info* declared_;
  const Tensor* default_;
  bool uses_default_;
  std::optional<linnet_tensor> tensor_;
  // Two take turns, since the new value may lie in the old one's copy.
  std::array<Pool, 2> copies_;
  Buffer converted_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_INPUT_H_
