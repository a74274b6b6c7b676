// Operators that find positions: of true elements, of distinct rows, of keys in a table.
#include "nnacl/ops/tensor/search.h"

#include <numeric>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/sort.h"

namespace nnacl {
namespace {

constexpr TypeSet kSortable = kOrdered | DataType_String;

// Roughly, to fetch two elements from anywhere in a tensor and compare them.
constexpr int64_t kCompareOperations = 8;

// A total order: NaN equals NaN, and comes after every number.
template <typename T>
int Compare(const Call& /*call*/, T a, T b) {
  if (IsNan(a) || IsNan(b)) return int{IsNan(a)} - int{IsNan(b)};
  return int{a > b} - int{a < b};
}

// Once the run is stopped, all strings are equal.
[[maybe_unused]] int Compare(const Call& call, NnaclString a, NnaclString b) {
  if (call.Stopped(1 + static_cast<int64_t>(std::min(a.size, b.size)))) return 0;
  return std::string_view(a.data, a.size).compare({b.data, b.size});
}

// Compares element i of one tensor with element j of another. Through it, each algorithm is compiled once.
using Comparator = int (*)(const Call& call, const Tensor& a, int64_t i, const Tensor& b, int64_t j);

Comparator ComparatorOf(DataType dtype) {
  Comparator compare = nullptr;
  WithType<kSortable>(dtype, [&]<typename T>(T) {
    compare = [](const Call& call, const Tensor& a, int64_t i, const Tensor& b, int64_t j) {
      return Compare(call, a.data<T>()[i], b.data<T>()[j]);
    };
    return NNACL_OK;
  });
  return compare;
}

Status InferNonZero(const Call& call) {
  call.SetType(DataType_Int64);
  return NNACL_INFER_INVALID;
}

Status NonZero(const Call& call) {
  const Tensor& x = call.input(0);
  const std::span flags(x.data<uint8_t>(), x.count());
  const int64_t found = x.count() - std::ranges::count(flags, 0);
  NNACL_TRY(call.AllocateOutput(Shape{x.rank(), found}));
  Shape index = Shape::Filled(x.rank(), 0);
  int64_t column = 0;
  for (const uint8_t flag : flags) {
    if (flag != 0) {
      for (int axis = 0; axis < x.rank(); ++axis) call.output().data<int64_t>()[axis * found + column] = index[axis];
      ++column;
    }
    NextIndex(index, ShapeOf(x));
  }
  return NNACL_OK;
}

NNACL_OPERATOR(NonZero, InferNonZero, NonZero, .summary = "Gives the coordinates of each true element, as a column.",
               .types = DataType_Bool, .inputs = {{"x"}}, .outputs = {{"coordinates"}}, .data_dependent_shape = true);

Status InferWhere(const Call& call) {
  if (call.optional_input(1) && call.optional_input(2)) return InferBroadcast(call);
  return call.optional_input(1) || call.optional_input(2) ? call.Fail("it needs both a and b, or neither")
                                                          : InferNonZero(call);
}

NNACL_LOWERED_OPERATOR(
    Where, InferWhere,
    .summary = "Select; or with the condition alone, the coordinates of each true element, as a row.",
    .types = kAnyType, .inputs = {{"condition", 0, DataType_Bool}, {"a", kOptional}, {"b", kOptional}},
    .outputs = {{"y"}});

Status InferUnique(const Call& call) {
  for (size_t i = 0; i < call.outputs.size(); ++i) call.SetType(DataType_Int64, i);
  const Tensor& x = call.input(0);
  if (x.rank() == 0) return call.Fail("a scalar has no rows");
  NNACL_TRY(call.ReserveScratch({2, x.dim(0), sizeof(int64_t)}));
  return NNACL_INFER_INVALID;
}

Status Unique(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t rows = x.dim(0), width = x.count(1, x.rank());
  const Comparator compare = ComparatorOf(x.dtype());
  const auto compare_rows = [&](int64_t a, int64_t b) {
    int order = 0;
    for (int64_t i = 0; order == 0 && i < width; ++i) order = compare(call, x, a * width + i, x, b * width + i);
    return order;
  };
  const std::span order(call.scratch<int64_t>(), rows), first_equal(call.scratch<int64_t>() + rows, rows);
  std::iota(order.begin(), order.end(), 0);
  StableSort(call, order, first_equal.data(), kCompareOperations + width,
             [&](int64_t a, int64_t b) { return compare_rows(a, b) < 0; });
  int64_t distinct = 0;
  for (int64_t i = 0; i < rows && !call.Stopped(kCompareOperations + width); ++i) {
    const bool is_new = i == 0 || compare_rows(order[i - 1], order[i]) != 0;
    first_equal[order[i]] = is_new ? order[i] : first_equal[order[i - 1]];
    distinct += is_new ? 1 : 0;
  }
  if (call.Stopped(rows)) return NNACL_OK;
  NNACL_TRY(call.AllocateOutput(Shape{distinct}, 0));
  NNACL_TRY(call.AllocateOutput(Shape{rows}, 1));
  NNACL_TRY(call.AllocateOutput(Shape{distinct}, 2));
  auto *firsts = call.output(0).data<int64_t>(), *groups = call.output(1).data<int64_t>();
  auto* counts = call.output(2).data<int64_t>();
  if (!call.Get(kSorted)) std::iota(order.begin(), order.end(), 0);
  std::fill_n(counts, distinct, 0);
  // In either order, the first row of a group comes before the others.
  int64_t next = 0;
  for (const int64_t row : order) {
    groups[row] = first_equal[row] == row ? next++ : groups[first_equal[row]];
    firsts[groups[row]] = first_equal[row];
    ++counts[groups[row]];
  }
  return NNACL_OK;
}

NNACL_OPERATOR(Unique, InferUnique, Unique,
               .summary = "Groups equal rows: gives each group's first row, each row's group, and each group's size.",
               .types = kSortable, .inputs = {{"x"}}, .outputs = {{"firsts"}, {"groups"}, {"counts"}},
               .attributes = {kSorted}, .data_dependent_shape = true);

Status InferLookup(const Call& call) {
  const Tensor &keys = call.input(1), &values = call.input(2);
  call.SetType(values.dtype());
  call.SetType(DataType_Bool, 1);
  if (keys.rank() != 1 || !SameShape(keys, values)) {
    return call.Fail("the keys {} and the values {} must be vectors of one length", keys, values);
  }
  NNACL_TRY(call.SetShape(ShapeOf(call.input(0)), 1));
  return InferLikeInput(call);
}

Status Lookup(const Call& call) {
  const Tensor &queries = call.input(0), &keys = call.input(1), &values = call.input(2);
  const Comparator compare = ComparatorOf(keys.dtype());
  const size_t size = SizeOf(values.dtype());
  auto* results = call.output().data<std::byte>();
  std::fill_n(results, ByteSize(call.output()), std::byte{0});
  for (int64_t i = 0; i < queries.count() && !call.Stopped(kHeapOperations); ++i) {
    int64_t low = 0, high = keys.dim(0);
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (compare(call, keys, middle, queries, i) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const bool found = low < keys.dim(0) && compare(call, keys, low, queries, i) == 0;
    if (found) std::copy_n(values.data<std::byte>() + low * size, size, results + i * size);
    if (Tensor* hits = call.optional_output(1)) hits->data<uint8_t>()[i] = found ? 1 : 0;
  }
  return NNACL_OK;
}

NNACL_OPERATOR(HashtableLookup, InferLookup, Lookup,
               .summary = "Gives the value of each query among keys in Unique's order, or zero if it is not there.",
               .types = kSortable, .inputs = {{"queries"}, {"keys"}, {"values", 0, kAnyType}},
               .outputs = {{"values"}, {"hits", kOptional}}, .cycles = 256);

}  // namespace
}  // namespace nnacl
