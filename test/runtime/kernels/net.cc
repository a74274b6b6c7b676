#include "runtime/kernels/net.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "nnacl/ops/common/number.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/dispatch/plan.h"
#include "runtime/providers/native/provider.h"
#include "runtime/providers/reference/provider.h"

#ifdef LINNET_EMULATED_VNNI
namespace nnacl {
NNACL_DECLARE_TIER(emulated_vnni)
}
#endif

namespace linnet::test {
namespace {

std::vector<const nnacl::Kernels*> TiersToCheck(bool has_integers) {
  std::vector<const nnacl::Kernels*> tiers = AvailableTiers();
#ifdef LINNET_EMULATED_VNNI
  if (has_integers && std::ranges::count(tiers, &nnacl::avx512::kKernels) > 0)
    tiers.push_back(&nnacl::emulated_vnni::kKernels);
#endif
  // A tier that builds on another shares its float kernels.
  const auto repeats = [&](const nnacl::Kernels* a, const nnacl::Kernels* b) {
    return !has_integers && a->Gemm == b->Gemm;
  };
  tiers.erase(std::unique(tiers.begin(), tiers.end(), repeats), tiers.end());
  return tiers;
}

// A tier's table with just one of its two kinds of GEMM tile.
struct OneTile {
  OneTile(const nnacl::Kernels& tier, bool in_order) : kernels(tier) {
    const auto choose = [&](auto& table) {
      if (const auto other = std::exchange(table.InOrderGemm, nullptr); other && in_order) table.Gemm = other;
    };
    choose(kernels);
    if (!tier.float16) return;
    choose(float16 = *tier.float16);
    kernels.float16 = &float16;
  }

  nnacl::Kernels kernels;
  nnacl::FloatKernels<nnacl::Float16> float16{};
};

// The native provider, which finds float16 worth its conversions wherever it has a kernel.
class EagerForFloat16 final : public Provider {
 public:
  explicit EagerForFloat16(const Target& target)
      : Provider({.name = "eager"}, target, nullptr), native_(native::MakeProvider(target)) {}

  bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const override {
    return native_->TakesStrided(op, call, input);
  }
  bool GivesStrided(const nnacl::Operator& op, const nnacl::Call& call) const override {
    return native_->GivesStrided(op, call);
  }
  std::optional<double> Float16Flops(const nnacl::Operator& op, const nnacl::Call& call) const override {
    return native_->Float16Flops(op, call) ? std::optional<double>(INFINITY) : std::nullopt;
  }

 private:
  std::unique_ptr<Kernel> Claim(std::span<const Step> steps) override { return native_->Bind(steps); }

  std::unique_ptr<Provider> native_;
};

// The sign and payload of a NaN follow the order of the operands, which a compiler is free to swap.
bool SameBits(const std::vector<float>& a, const std::vector<float>& b, DataType dtype) {
  if (std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0) return true;
  if (dtype != DataType_Float32 && dtype != DataType_Float16 && dtype != DataType_Float64) return false;
  // NaN has many forms.
  const Shape flat{static_cast<int64_t>(a.size() * sizeof(float) / nnacl::SizeOf(dtype))};
  const Tensor first = nnacl::MakeTensor(dtype, flat, a.data()), second = nnacl::MakeTensor(dtype, flat, b.data());
  for (int64_t i = 0; i < flat[0]; ++i) {
    const double x = nnacl::LoadReal(first, i), y = nnacl::LoadReal(second, i);
    if (std::bit_cast<uint64_t>(x) != std::bit_cast<uint64_t>(y) && !(std::isnan(x) && std::isnan(y))) return false;
  }
  return true;
}

bool WithinOneStep(const std::vector<float>& a, const std::vector<float>& b, Tensor like) {
  Tensor other = like;
  like.data_ = const_cast<float*>(a.data());
  other.data_ = const_cast<float*>(b.data());
  for (int64_t i = 0; i < like.count(); ++i) {
    if (std::abs(nnacl::LoadReal(like, i) - nnacl::LoadReal(other, i)) > 1) return false;
  }
  return true;
}

// What a huge input reaches is above the second, and must not excuse errors in what it does not reach.
constexpr float kHuge = 1e9F, kMaxOrdinary = 1e3F;

// The largest error as a share of what is allowed. Infinities and NaNs have to match.
double WorstError(const std::vector<float>& actual, const std::vector<float>& expected, double tolerance, double floor,
                  float max_ordinary = INFINITY) {
  const float *got = actual.data(), *want = expected.data();
  const size_t count = expected.size();
  double largest_ordinary = 0, largest_huge = 0, worst = 0;
  for (size_t i = 0; i < count; ++i) {
    double& largest = __builtin_fabs(want[i]) > max_ordinary ? largest_huge : largest_ordinary;
    if (__builtin_isfinite(want[i]) && __builtin_fabs(want[i]) > largest) largest = __builtin_fabs(want[i]);
  }
  for (size_t i = 0; i < count; ++i) {
    if (got[i] == want[i] || (__builtin_isnan(got[i]) && __builtin_isnan(want[i]))) continue;
    const double largest = __builtin_fabs(want[i]) > max_ordinary ? largest_huge : largest_ordinary;
    const double error =
        __builtin_fabs(double{got[i]} - want[i]) / (tolerance * (__builtin_fabs(want[i]) + floor * largest));
    if (worst <= 1 && !(error <= 1)) UNSCOPED_INFO("element " << i << " is " << got[i] << ", not " << want[i]);
    if (__builtin_isnan(error)) return INFINITY;
    if (error > worst) worst = error;
  }
  return worst;
}

}  // namespace

Guarded::Guarded(size_t size, bool at_end) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  // At least a page, since qemu refuses to protect an empty range.
  const size_t usable = nnacl::RoundUp(std::max<size_t>(size, 1), page);
  mapped_ = usable + 2 * page;
  mapping_ = static_cast<std::byte*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE) == 0);
  std::memset(mapping_ + page, 0xFF, usable);
  data_ = mapping_ + page + (at_end ? usable - size : 0);
}

Guarded::~Guarded() { munmap(mapping_, mapped_); }

Settings Net::Activated(Settings settings) {
  using Kind = nnacl::ActivationKind;
  const Kind kind = Pick({Kind::kNone, Kind::kClamp, Kind::kHardSwish, Kind::kGelu});
  settings.insert(
      settings.end(),
      {{nnacl::kActivation, kind}, {nnacl::kAlpha, kind == Kind::kClamp ? -1.5 : 0.2}, {nnacl::kBeta, 0.9}});
  return settings;
}

std::vector<float> Net::RandomElements(int64_t count, float scale) {
  std::vector<float> elements(count);
  uint64_t state = random_();
  for (float *element = elements.data(), *end = element + count; element != end; ++element) {
    state = state * 6364136223846793005U + 1;
    *element = static_cast<float>(static_cast<int32_t>(state >> 32)) * 0x1p-31F * scale;
  }
  return elements;
}

std::vector<std::byte> Net::RandomElements(const Tensor& like, double low, double high) {
  std::vector<std::byte> bytes(nnacl::ByteSize(like));
  Tensor tensor = nnacl::MakeTensor(like.dtype(), nnacl::ShapeOf(like), bytes.data());
  const bool is_integer = nnacl::kIntegers.contains(tensor.dtype());
  // A kernel that saturates shows it only where both operands are extreme.
  const float stretch = is_integer ? Pick({1.0F, 1.0F, 50.0F}) : 1;
  int64_t index = 0;
  for (const float share : RandomElements(tensor.count(), stretch)) {
    const double number = (low + high + std::clamp(share, -1.0F, 1.0F) * (high - low)) / 2;
    if (nnacl::SizeOf(tensor.dtype()) == 1) {
      tensor.data<uint8_t>()[index++] = static_cast<uint8_t>(std::lrint(number));
    } else {
      nnacl::StoreNumber(tensor, index++, number);
    }
  }
  return bytes;
}

int32_t Net::Input(const Shape& shape, DataType dtype, double low, double high) {
  const Tensor tensor = nnacl::MakeTensor(dtype, shape);
  return inputs_.emplace_back(AddValue(tensor, RandomElements(tensor, low, high).data(), false));
}

int32_t Net::Constant(const Shape& shape, DataType dtype, double low, double high, Format format) {
  const std::vector<std::byte> elements = RandomElements(nnacl::MakeTensor(dtype, shape), low, high);
  const Tensor plain = nnacl::MakeTensor(dtype, shape, elements.data());
  return format == Format_Plain ? AddValue(plain, plain.data_, true) : AddPanels(plain, format);
}

int32_t Net::Weights(const Shape& shape, const std::vector<float>& elements) {
  return AddPanels(nnacl::MakeTensor(DataType_Float32, shape, elements.data()), Format_Panels);
}

int32_t Net::AddPanels(const Tensor& plain, Format format) {
  Tensor panels = nnacl::MakeTensor(plain.dtype(), nnacl::ShapeOf(plain), nullptr, format);
  std::vector<std::byte> packed(nnacl::ByteSize(panels));
  panels.data_ = packed.data();
  OpParameter parameter{PrimType_PackPanels};
  nnacl::RunReference(*nnacl::FindOperator(PrimType_PackPanels), {std::array{&plain}, std::array{&panels}, &parameter});
  return AddValue(panels, panels.data_, true);
}

int32_t Net::AddValue(Tensor tensor, const void* data, bool is_constant) {
  if (data) {
    tensor.data_ = memory_.emplace_back(nnacl::ByteSize(tensor), seed_ % 4 != 0).data();
    std::memcpy(tensor.data_, data, nnacl::ByteSize(tensor));
  }
  graph_.values.push_back({"", tensor, is_constant});
  return static_cast<int32_t>(graph_.values.size()) - 1;
}

int32_t Net::Input(const Shape& shape) {
  std::vector<float> elements = RandomElements(nnacl::MakeTensor(DataType_Float32, shape).count(), 1);
  // So that the reference gets the same numbers.
  for (size_t i = 0; float16_ && i < elements.size(); ++i) elements[i] = std::round(elements[i] * 2048) / 2048;
  if (extremes_ && !elements.empty() && (!std::exchange(has_extremes_, true) || OneIn(4))) AddExtremes(elements);
  return Input(shape, elements);
}

void Net::AddExtremes(std::vector<float>& elements) {
  const int64_t count = std::ssize(elements);
  // Float16 has no room for the huge ones.
  const float huge = float16_ ? 1 : kHuge;
  const auto extreme = Pick<float>({0, huge, -huge, INFINITY, -INFINITY, NAN});
  if (extreme == 0) std::fill_n(elements.begin() + Draw(0, count / 2), count / 3, 0.0F);
  // Equal huge ones would cancel exactly against quantised weights, and leave what no float32 sum has kept.
  for (int64_t left = Draw(1, 3); left > 0; --left)
    elements[Draw(0, count - 1)] = extreme / std::sqrt(static_cast<float>(left));
}

int32_t Net::Input(const Shape& shape, const std::vector<float>& elements) {
  return inputs_.emplace_back(AddValue(nnacl::MakeTensor(DataType_Float32, shape), elements.data(), false));
}

int32_t Net::Edges(const Shape& shape, DataType dtype, bool is_constant) {
  Shape stored = shape;
  const bool transposes = !is_constant && shape.size() == 2 && OneIn(4);
  if (transposes) std::swap(stored[0], stored[1]);
  std::vector<int64_t> room(nnacl::MakeTensor(dtype, shape).count());
  Tensor tensor = nnacl::MakeTensor(dtype, stored, room.data());
  const bool is_integer = nnacl::kIntegers.contains(dtype);
  for (int64_t i = 0; i < tensor.count(); ++i) {
    if (is_integer && OneIn(8)) {
      nnacl::StoreNumber(tensor, i,
                         OneIn(2) ? nnacl::Number(nnacl::LowestInteger(dtype)) : nnacl::HighestInteger(dtype));
    } else if (!is_integer && OneIn(8)) {
      nnacl::StoreNumber(
          tensor, i,
          Pick<double>({NAN, INFINITY, 0, 1e-40, 3e-6, 255.5, 65519, 65520, 0x1p31, 0x1p40, 0x1p63, 3e38}) *
              Pick({1, -1}));
    } else {
      nnacl::StoreNumber(
          tensor, i, dtype == DataType_Bool ? Draw(0, 1) : static_cast<double>(Draw(-12, 12)) / (is_integer ? 1 : 4));
    }
  }
  const int32_t value = AddValue(tensor, room.data(), is_constant);
  return transposes ? Add(PrimType_Transpose, {value}, {{nnacl::kPerm, std::vector<int64_t>{1, 0}}}) : value;
}

int32_t Net::Integers(const Shape& shape, DataType dtype, const std::vector<int64_t>& elements, bool is_constant) {
  const std::vector<int32_t> narrow(elements.begin(), elements.end());
  return AddValue(nnacl::MakeTensor(dtype, shape),
                  dtype == DataType_Int32 ? static_cast<const void*>(narrow.data()) : elements.data(), is_constant);
}

int32_t Net::View(const Shape& shape) {
  if (OneIn(2)) return Input(shape);
  const int axis = static_cast<int>(Draw(0, shape.size() - 1));
  Shape source = shape;
  if (OneIn(2)) {
    const int64_t start = Draw(0, 3);
    source[axis] += start + Draw(0, 2);
    return Add(PrimType_StridedSlice,
               {Input(source), Indices({start}), Indices({start + shape[axis]}), Indices({axis})});
  }
  // The last axis comes from further in front, as the channels of an image do.
  source.insert(axis, shape.back());
  source.erase(shape.size());
  std::vector<int64_t> perm(shape.size());
  std::iota(perm.begin(), perm.end(), 0);
  std::rotate(perm.begin() + axis, perm.begin() + axis + 1, perm.end());
  return Add(PrimType_Transpose, {Input(source)}, {{nnacl::kPerm, perm}});
}

int32_t Net::OrdinaryView(const Shape& shape) {
  const bool extremes = std::exchange(extremes_, false);
  const int32_t view = View(shape);
  extremes_ = extremes;
  return view;
}

int32_t Net::Weights(const Shape& shape) {
  const Tensor tensor = nnacl::MakeTensor(DataType_Float32, shape, nullptr, Format_Panels);
  const int64_t depth = tensor.count(1, tensor.rank());
  // The lanes that pad the last panel are random too, since no result may depend on them.
  const auto count = static_cast<int64_t>(nnacl::ByteSize(tensor) / sizeof(float));
  return AddValue(tensor, RandomElements(count, 2 / std::sqrt(static_cast<float>(depth))).data(), true);
}

int32_t Net::Indices(const std::vector<int64_t>& elements) {
  return AddValue(nnacl::MakeTensor(DataType_Int64, Shape{std::ssize(elements)}), elements.data(), true);
}

int32_t Net::Add(PrimType type, std::vector<int32_t> inputs, const Settings& settings, size_t outputs) {
  Node node{nnacl::FindOperator(type), "node", operands_.emplace_back(std::move(inputs))};
  for (const Setting& given : settings) {
    const Setting& kept = settings_.emplace_back(given);
    const NnaclAttributeKind kind = kept.attribute->kind();
    node.attributes.push_back({kept.attribute->key, kind,
                               kind == NNACL_INTS ? static_cast<const void*>(kept.ints.data()) : kept.floats.data(),
                               kind == NNACL_INTS ? kept.ints.size() : kept.floats.size()});
  }
  std::vector<const Tensor*> operands;
  for (const int32_t value : node.inputs) operands.push_back(value == kAbsent ? nullptr : &graph_.values[value].tensor);
  std::vector<Tensor> results(outputs);
  std::vector<Tensor*> pointers;
  pointers.reserve(outputs);
  for (Tensor& result : results) pointers.push_back(&result);
  std::array<char, NNACL_MESSAGE_SIZE> message{};
  OpParameter parameter = node.Parameter(message.data());
  const nnacl::Call call{operands, pointers, &parameter};
  if (nnacl::CheckDeclaration(*node.op, call) != NNACL_OK || nnacl::Infer(*node.op, call) != NNACL_OK)
    FAIL(message.data());

  std::vector<int32_t>& values = operands_.emplace_back();
  for (const Tensor& result : results) values.push_back(AddValue(result, nullptr, false));
  node.outputs = values;
  graph_.nodes.push_back(std::move(node));
  return values.front();
}

Net::Results Net::Run(Provider& provider, std::string& kernels, bool in_float16) {
  const Target& target = provider.target();
  const Segment segment = CutIntoSegments(graph_).at(0);
  std::vector<const Tensor*> inputs;
  for (const Segment::Input& input : segment.inputs) inputs.push_back(&graph_.values[input.value].tensor);
  Allocator allocator;
  NnaclContext context{};
  std::array<char, NNACL_MESSAGE_SIZE> message{};
  Float16Weights float16(*target.kernels, allocator);
  auto made = MakePlan({graph_, segment, inputs, allocator, context, message.data(), false}, provider,
                       in_float16 ? &float16 : nullptr);
  REQUIRE(made.ok());
  Plan& plan = **made;

  std::deque<Guarded> memory;
  const auto place = [&](Region& region) { region.MoveTo(memory.emplace_back(region.size, seed_ % 4 != 0).data()); };
  arena_size_ = plan.arena.size;
  place(plan.arena);
  for (Plan::Output& output : plan.outputs) place(output.region);
  for (size_t i = 0; i < inputs.size(); ++i) plan.inputs[i].region.MoveTo(inputs[i]->data_);
  for (const BoundCall& call : plan.calls) {
    REQUIRE(call.kernel->Run({*target.pool, plan.arena.base + call.scratch_offset, context}) == NNACL_OK);
    kernels += std::string(" ") + call.kernel->name + (call.is_narrowed ? " (float16) " : " ");
  }
  Results results;
  for (const Plan::Output& output : plan.outputs) {
    const size_t size = nnacl::ByteSize(*output.tensor);
    std::memcpy(results.emplace_back(nnacl::CeilDiv(size, sizeof(float))).data(), output.tensor->data_, size);
  }
  return results;
}

std::string Net::Check(const std::vector<int32_t>& outputs, double tolerance, double floor) {
  graph_.inputs = inputs_;
  graph_.outputs = outputs;
  constexpr int kThreads = 3;
  static ThreadPool pool(kThreads);
  Target target{AvailableTiers().front(), {(4 << 10) << seed_ % 3 * 2, (8 << 10) << seed_ % 5}, 1, &pool};
  // So that even the smallest call is shared.
  target.cycles_per_thread = 1;
  target.has_separate_adders = true;
  target.has_only_in_order_cores = false;
  target.tasks_per_thread = seed_ % 7 == 0 ? 4 : 1;
  std::string kernels;
  const Results expected = Run(*reference::MakeProvider(target), kernels);
  kernels.clear();
  const auto run_native = [&] {
    if (!float16_) return Run(*native::MakeProvider(target), kernels);
    EagerForFloat16 provider(target);
    return Run(provider, kernels, true);
  };
  Results first;
  for (const nnacl::Kernels* tier : float16_ ? std::vector{AvailableTiers().back()} : TiersToCheck(same_bits_)) {
    // Whatever the core, one thread takes the usual tile, and several that for an in-order core.
    const OneTile usual(*tier, false), in_order(*tier, true);
    target.kernels = &usual.kernels;
    target.threads = 1;
    const Results alone = run_native();
    if (first.empty()) first = alone;
    target.kernels = &in_order.kernels;
    target.threads = kThreads;
    Results shared;
    pool.Run(true, [&] { shared = run_native(); });
    for (size_t i = 0; i < expected.size(); ++i) {
      INFO("seed " << seed_ << (extremes_ ? " with extremes, " : ", ") << tier->name << ", output " << i
                   << ", kernels:" << kernels);
      const DataType dtype = graph_.values[outputs[i]].tensor.dtype();
      REQUIRE((allows_step_ && nnacl::SizeOf(dtype) <= 2
                   ? WithinOneStep(alone[i], expected[i], graph_.values[outputs[i]].tensor)
               : tolerance == 0 && same_bits_
                   ? SameBits(alone[i], expected[i], dtype)
                   : WorstError(alone[i], expected[i], tolerance, floor, extremes_ ? kMaxOrdinary : INFINITY) <= 1));
      REQUIRE(SameBits(alone[i], shared[i], dtype));
      if (same_bits_) REQUIRE(SameBits(alone[i], first[i], dtype));
    }
  }
  return kernels;
}

size_t Net::ArenaSize(const std::vector<int32_t>& outputs) {
  graph_.inputs = inputs_;
  graph_.outputs = outputs;
  ThreadPool pool(1);
  std::string kernels;
  Run(*native::MakeProvider({AvailableTiers().back(), Caches(), 1, &pool}), kernels);
  return arena_size_;
}

void Net::CheckStops(int32_t output, const std::string& kernel) {
  graph_.inputs = inputs_;
  graph_.outputs = std::span(&output, 1);
  ThreadPool pool(1);
  Cancellation cancellation(
      0, [](void*) { return 1; }, nullptr);
  cancellation.Begin();
  pool.cancellation = &cancellation;
  std::string kernels;
  const Results results = Run(*native::MakeProvider({AvailableTiers().back(), Caches(), 1, &pool}), kernels);
  REQUIRE_THAT(kernels, Catch::Contains(kernel));
  CHECK(std::isnan(results[0].back()));
}

int64_t Net::WorstUlps(int32_t output) {
  graph_.inputs = inputs_;
  graph_.outputs = std::span(&output, 1);
  ThreadPool pool(1);
  Target target{AvailableTiers().front(), DetectCaches(), 1, &pool};
  std::string kernels;
  const std::vector<float> expected = Run(*reference::MakeProvider(target), kernels)[0];
  int64_t worst = 0;
  for (const nnacl::Kernels* tier : AvailableTiers()) {
    target.kernels = tier;
    kernels.clear();
    const std::vector<float> results = Run(*native::MakeProvider(target), kernels)[0];
    REQUIRE(kernels == " elementwise ");
    for (size_t i = 0; i < expected.size(); ++i) {
      if (std::isnan(results[i]) && std::isnan(expected[i])) continue;
      const int64_t apart =
          std::abs(int64_t{std::bit_cast<uint32_t>(results[i])} - std::bit_cast<uint32_t>(expected[i]));
      worst = std::max(worst, std::isfinite(results[i]) == std::isfinite(expected[i]) ? apart : INT32_MAX);
    }
  }
  return worst;
}

bool HasFloat16() { return AvailableTiers().back()->float16 != nullptr; }

void CheckSeeds(uint32_t seeds, const std::string& kernel, NetBuilder build, double tolerance, bool in_float16) {
  uint32_t reached = 0;
  for (uint32_t seed = 0; seed < seeds + seeds / 4; ++seed) {
    Net net(seed);
    if (in_float16) net.UseFloat16();
    if (seed >= seeds) net.UseExtremes();
    const std::string kernels = net.Check(build(net), tolerance);
    INFO("seed " << seed);
    REQUIRE_THAT(kernels, !Catch::Contains("reference"));
    reached += seed < seeds && kernels.find(kernel) != std::string::npos &&
               (!in_float16 || kernels.find("(float16)") != std::string::npos);
  }
  CHECK(reached >= seeds / 4);
}

void CheckSeedsInEachPrecision(uint32_t seeds, const std::string& kernel, NetBuilder build, double tolerance,
                               double float16_tolerance) {
  SECTION("float32") { CheckSeeds(seeds, kernel, build, tolerance); }
  SECTION("float16") {
    if (HasFloat16()) CheckSeeds(seeds / 2, kernel, build, float16_tolerance, true);
  }
}

}  // namespace linnet::test
