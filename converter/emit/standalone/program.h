// A whole model as one list of calls over buffers, for one family of CPUs.
#ifndef CONVERTER_EMIT_STANDALONE_PROGRAM_H_
#define CONVERTER_EMIT_STANDALONE_PROGRAM_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nnacl/drivers/strips.h"
#include "runtime/model/model.h"

namespace linnet::standalone {

// The bytes of a tensor, of its views, and of those that take its place.
struct Buffer {
  enum class Kind : uint8_t { kArena, kState, kInput, kOutput, kWeight };

  Kind kind;
  size_t size;
  // By kind: an offset in the arena, or the index of an input, an output or a weight.
  size_t place = 0;
};

struct Place {
  static constexpr int kNone = -1;

  int buffer = kNone;
  ptrdiff_t offset = 0;
};

// How a call can compute its output a band of rows at a time, in order, from a window down the rows of one input.
// An input whose rows are not dense has 0 bytes in each, and must be there whole.
using RowWindow = nnacl::drivers::StageRows;

// The output may lie over the input, if it starts at least `lead` bytes before it.
struct Overlap {
  int output, input;
  size_t lead;
};

struct Call {
  // A branch or a loop holds the calls between its kOpen and its kClose.
  enum class Kind : uint8_t { kPlain, kOpen, kOpenLoop, kElse, kClose };

  // In the statement, "$0" to "$9" stand for operands, "$*" for all of them, and "$s" for the scratch memory.
  std::string statement;
  std::vector<Place> operands;
  // The buffers among those that it changes.
  std::set<int> writes;
  // The nodes whose work it does, for people.
  std::vector<std::string> labels;
  Kind kind = Kind::kPlain;
  size_t scratch_size = 0, scratch_offset = 0;
  // With the type and the name of its driver.
  std::optional<RowWindow> rows;
  std::string driver_type, driver;
  std::optional<Overlap> overlap;
};

// Constants in C++, each written once.
class Declarations {
 public:
  // Returns the name, which starts with `stem`. A type that ends in "[]" is an array.
  std::string Add(std::string_view type, std::string_view stem, const std::string& value);
  const std::string& text() const { return text_; }

 private:
  std::map<std::string, std::string> names_;
  std::string text_;
};

// The constant tensors of all the plans.
class Weights {
 public:
  struct Weight {
    Bytes bytes;
    std::string label;
  };

  // Returns its index. The bytes are copied unless they outlive this.
  size_t Add(Bytes bytes, bool lasts, std::string label);
  const std::vector<Weight>& all() const { return all_; }

 private:
  std::vector<Weight> all_;
  std::map<std::pair<const void*, size_t>, size_t> by_address_;
  std::map<std::string, size_t, std::less<>> by_content_;
};

struct Program {
  int AddBuffer(Buffer::Kind kind, size_t size, size_t place = 0) {
    buffers.push_back({kind, size, place});
    return static_cast<int>(buffers.size()) - 1;
  }

  std::vector<Buffer> buffers;
  std::vector<Call> calls;
  // What gives the state its first values.
  std::vector<Call> reset;
  std::vector<Tensor> outputs;
  Declarations declarations;
  // The headers of its drivers, and the operators that run on their reference kernels.
  std::set<std::string> headers;
  std::set<PrimType> reference_operators;
  // Whether it has parts that a runtime which is cropped to the model might plan without.
  bool has_element_loops = false, has_groups = false;
  // The state is the start of the arena.
  size_t state_size = 0, arena_size = 0;
};

// The first and the last call during which a buffer holds something. The first is beyond the last for one that is
// unused.
struct Span {
  int first = INT32_MAX, last = -1;
};
std::vector<Span> LifetimesOf(const Program& program);

// For each call, the bytes of the arena that hold something meanwhile, with its scratch memory.
std::vector<size_t> BytesInUse(const Program& program);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_PROGRAM_H_
