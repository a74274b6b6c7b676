#include "converter/import/onnx/microsoft/kv_cache.h"

#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

// Row t of each head of sequence b is row slots[b, t] of that head of sequence sequences[b, t]. The two broadcast.
Value PickRows(const Value& cache, const Value& sequences, const Value& slots) {
  const Value lanes = Unsqueeze(sequences, {1}) * SizeOf(cache, 1) + Unsqueeze(PositionsOf(cache, 1), {1});
  const Value rows = ReshapeExactly(cache, {SizeOf(cache, 0) * SizeOf(cache, 1) * SizeOf(cache, 2), SizeOf(cache, 3)});
  return Gather(rows, lanes * SizeOf(cache, 2) + Unsqueeze(slots, {1}));
}

Value OwnSequences(const Value& cache) { return Unsqueeze(PositionsOf(cache, 0), {1}); }

}  // namespace

Value FirstRows(const Value& cache, const Value& length) { return Slice(cache, {0}, length, {2}); }

Value Overwritten(const Value& cache, const Value& rows, const Value& past) {
  const Value capacity = SizeOf(cache, 2), slots = PositionsOf(cache, 2), end = past + SizeOf(rows, 2);
  RequireAll(Not(Or(Less(past, 0), Greater(end, capacity))),
             "past_sequence_length must not be negative, and must leave room in the cache for the new tokens");
  const Value is_new = And(Not(Less(slots, past)), Less(slots, end));
  return Gather(Concat({cache, rows}, 2), Select(is_new, slots - past + capacity, slots), 2);
}

Value Extended(const Value& cache, const Value& rows, const Value& past, const Value& length) {
  const Value held = SizeOf(cache, 2), added = SizeOf(rows, 2), capacity = Max(held, length);
  RequireAll(Not(Or(Greater(past, held), Greater(past + added, capacity))),
             "seqlens_k counts more tokens than the cache holds or has room for");
  const Value zeros = Expand(Zero(cache.dtype()), {ShapeOf(cache, 0, 2), 1, SizeOf(cache, 3)});
  const Value slots = Range(0, capacity);
  return PickRows(Concat({cache, rows, zeros}, 2), OwnSequences(cache),
                  Select(Less(slots, past), slots, Min(slots - past, added) + held));
}

Value FollowBeams(const Value& cache, const Value& indirection, const Value& past) {
  const Value beams = SizeOf(WithRank(indirection, 3), 1), own = OwnSequences(cache);
  const Value slots = Unsqueeze(PositionsOf(cache, 2), {0}), is_past = Less(slots, past);
  const Value all = ReshapeExactly(Cast(indirection, DataType_Int64), {SizeOf(cache, 0), SizeOf(indirection, 2)});
  const Value sources = Slice(all, {0}, SizeOf(cache, 2), {1});
  RequireAll(Not(And(is_past, Or(Less(sources, 0), Not(Less(sources, beams))))),
             "cache_indirection names a beam that does not exist");
  return PickRows(cache, Select(is_past, own / beams * beams + sources, own), slots);
}

}  // namespace linnet::converter
