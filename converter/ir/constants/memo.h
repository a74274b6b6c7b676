// Remembers what was computed from large constants, so that all the readers of a weight share one copy of each form.
#ifndef CONVERTER_IR_CONSTANTS_MEMO_H_
#define CONVERTER_IR_CONSTANTS_MEMO_H_

#include <unordered_map>

#include "converter/ir/operator_rules.h"

namespace linnet::converter {

// It keeps no operand alive, and a result only once that had to be computed a second time.
class ConstantMemo {
 public:
  // What `compute` gave for an equal draft, whose inputs are constants. The values are new, and share the data.
  Values Get(const Draft& draft, const std::function<Values()>& compute);

 private:
  // A constant that may have been freed.
  class WeakConstant {
   public:
    explicit WeakConstant(const Value& constant);
    bool expired() const { return owner_.expired() || (has_encoding_ && encoding_.expired()); }
    Value Lock() const;

   private:
    nnacl::Tensor tensor_;
    std::weak_ptr<const void> owner_;
    std::weak_ptr<const Encoding> encoding_;
    bool has_encoding_;
  };

  struct Entry {
    bool expired() const;

    // Those that the key names by their addresses.
    std::vector<WeakConstant> operands;
    std::vector<WeakConstant> results;
    Values kept;
  };

  static std::string KeyOf(const Draft& draft, std::vector<WeakConstant>& operands);

  std::unordered_map<std::string, Entry> entries_;
  size_t bytes_since_sweep_ = 0;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_MEMO_H_
