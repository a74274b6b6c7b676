// A small graph with random data, which is planned for each tier and compared with the reference kernels. Every operand
// and the arena lie against a guard page, and the caches are made small, so that small shapes are cut into blocks.
#ifndef TEST_RUNTIME_KERNELS_NET_H_
#define TEST_RUNTIME_KERNELS_NET_H_

#include <deque>
#include <random>
#include <string>

#include "runtime/dispatch/provider.h"
#include "runtime/model/model.h"

namespace linnet::test {

using nnacl::Shape;

// Memory that starts or ends at a page that may not be touched. It starts as NaNs.
class Guarded {
 public:
  Guarded(size_t size, bool at_end);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();
  std::byte* data() const { return data_; }

 private:
  std::byte *mapping_, *data_;
  size_t mapped_;
};

struct Setting {
  Setting(const nnacl::Attribute& attribute, std::vector<int64_t> values)
      : attribute(&attribute), ints(std::move(values)) {}
  template <std::same_as<float> Float>
  Setting(const nnacl::Attribute& attribute, std::vector<Float> values)
      : attribute(&attribute), floats(std::move(values)) {}
  template <typename Scalar>
  requires std::is_scalar_v<Scalar> Setting(const nnacl::Attribute& attribute, Scalar value)
      : attribute(&attribute), ints{static_cast<int64_t>(value)}, floats{static_cast<float>(value)} {}

  const nnacl::Attribute* attribute;
  std::vector<int64_t> ints;
  std::vector<float> floats;
};
using Settings = std::vector<Setting>;

class Net {
 public:
  explicit Net(uint32_t seed) : seed_(seed), random_(seed) {}

  // From `low` to `high`, both included.
  int64_t Draw(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }
  bool OneIn(int64_t times) { return Draw(1, times) == 1; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Draw(0, std::ssize(choices) - 1)];
  }
  // From -scale to scale.
  std::vector<float> RandomElements(int64_t count, float scale);
  // Adds a random activation to the settings, or none.
  Settings Activated(Settings settings = {});

  // These return the numbers of new values. Random elements lie between -1 and 1.
  int32_t Input(const Shape& shape);
  int32_t Input(const Shape& shape, const std::vector<float>& elements);
  // An input, or now and then a slice or a transpose of one.
  int32_t View(const Shape& shape);
  int32_t Weights(const Shape& shape);
  int32_t Weights(const Shape& shape, const std::vector<float>& elements);
  int32_t Indices(const std::vector<int64_t>& elements);
  // Of any type of panel, or of int32. Integers are drawn from `low` to `high`, often at those ends, and floats
  // between.
  int32_t Input(const Shape& shape, DataType dtype, double low, double high);
  int32_t Constant(const Shape& shape, DataType dtype, double low, double high, Format format = Format_Plain);
  // Few distinct numbers, so that there are ties, and the edges of the type: its limits, and for floats NaN, the
  // infinities, both zeros and subnormal numbers. Now and then it is a transposed view.
  int32_t Edges(const Shape& shape, DataType dtype = DataType_Float32, bool is_constant = false);
  // An input of these integers.
  int32_t Integers(const Shape& shape, DataType dtype, const std::vector<int64_t>& elements, bool is_constant = false);
  int32_t Maybe(const Shape& shape) { return OneIn(2) ? Input(shape) : kAbsent; }
  // Returns the first output.
  int32_t Add(PrimType type, std::vector<int32_t> inputs, const Settings& settings = {}, size_t outputs = 1);
  Shape ShapeOf(int32_t value) const { return nnacl::ShapeOf(graph_.values[value].tensor); }

  // Checks these outputs on every tier, and that one and three threads give the same bits. Returns the names of the
  // kernels that ran. An error counts against the element, plus `floor` times the largest element.
  std::string Check(const std::vector<int32_t>& outputs, double tolerance = 1e-5, double floor = 1);
  // Makes Check also require the same bits on every tier; and those of the reference, where the tolerance is 0.
  void RequireSameBits() { same_bits_ = true; }
  // Makes Check let outputs of 8 or 16 bits be one step from the reference's, where a rounding may go either way.
  void AllowOneStep() { allows_step_ = true; }
  // Makes Check compute in float16. The CPU can.
  void UseFloat16() { float16_ = true; }
  // From here on, random float inputs have a run of zeros, or a few elements that are huge, infinite or NaN.
  void UseExtremes() { extremes_ = true; }
  // As View, but never with extremes: for a factor of the padding, which some kernels multiply and others leave out.
  int32_t OrdinaryView(const Shape& shape);
  // What the native plan for these outputs needs, on one thread.
  size_t ArenaSize(const std::vector<int32_t>& outputs);
  // Stops the run at its first look, and checks that `kernel` then leaves the output's last element unwritten.
  void CheckStops(int32_t output, const std::string& kernel);
  // The most floats by which one output is from the reference's, on any tier. Where that is NaN, infinite or zero, only
  // the same counts as near, or for a zero a subnormal number of its sign.
  int64_t WorstUlps(int32_t output);

 private:
  // Other types are kept as their bits.
  using Results = std::vector<std::vector<float>>;

  std::vector<std::byte> RandomElements(const Tensor& tensor, double low, double high);
  void AddExtremes(std::vector<float>& elements);
  int32_t AddValue(Tensor tensor, const void* data, bool is_constant);
  int32_t AddPanels(const Tensor& plain, Format format);
  Results Run(Provider& provider, std::string& kernels, bool in_float16 = false);

  uint32_t seed_;
  std::mt19937 random_;
  bool same_bits_ = false, allows_step_ = false, float16_ = false, extremes_ = false, has_extremes_ = false;
  size_t arena_size_ = 0;
  Graph graph_;
  std::vector<int32_t> inputs_;
  std::deque<Guarded> memory_;
  std::deque<std::vector<int32_t>> operands_;
  std::deque<Setting> settings_;
};

bool HasFloat16();

// Adds nodes to a net, and returns the outputs.
using NetBuilder = std::vector<int32_t> (*)(Net& net);

// Checks the nets that `build` makes from that many seeds, and that some of them ran on `kernel`. Then it checks a
// quarter as many more, with extremes.
void CheckSeeds(uint32_t seeds, const std::string& kernel, NetBuilder build, double tolerance = 1e-5,
                bool in_float16 = false);
// The same in the sections "float32" and, if the CPU has it, "float16", which may be off by ten roundings of 2^-11.
void CheckSeedsInEachPrecision(uint32_t seeds, const std::string& kernel, NetBuilder build, double tolerance = 1e-5,
                               double float16_tolerance = 5e-3);

}  // namespace linnet::test

#endif  // TEST_RUNTIME_KERNELS_NET_H_
