// Operators that join, rewrite, split or match strings.
#include "nnacl/ops/text/text.h"

#include <bit>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/strings.h"
#include "nnacl/ops/math/reduce.h"

namespace nnacl {
namespace {

constexpr size_t kNoMatch = std::string_view::npos;

Status JoinPairs(const Call& call) {
  const Tensor& y = call.output();
  const std::array strides{BroadcastStrides(call.input(0), y.rank()), BroadcastStrides(call.input(1), y.rank())};
  // It wraps round to the start after each pass.
  Shape index = Shape::Filled(y.rank(), 0);
  return WriteStrings(call, [&](int64_t, const auto& put) {
    for (size_t side = 0; side < 2; ++side) put(TextAt(call.input(side), OffsetOf(index, strides[side])));
    NextIndex(index, ShapeOf(y));
  });
}

NNACL_OPERATOR(StringConcat, InferBroadcast, JoinPairs, .summary = "a followed by b.", .types = DataType_String,
               .inputs = {{"a"}, {"b"}}, .outputs = {{"y"}}, .cycles = 256);

constexpr Text kSeparator{"separator"};

Status JoinAlongAxes(const Call& call) {
  const ReducedGroups groups(call);
  return WriteStrings(call, [&](int64_t output, const auto& put) {
    std::string_view between;
    groups.ForEachElement(output, [&](int64_t offset) {
      put(between);
      put(TextAt(call.input(0), offset));
      between = call.Get(kSeparator);
    });
  });
}

NNACL_OPERATOR(ReduceJoin, InferReduced, JoinAlongAxes,
               .summary = "Joins the strings along the axes, in row-major order.", .types = DataType_String,
               .inputs = {{"x"}, {"axes", kOptional | kValue, kIndices}}, .outputs = {{"y"}},
               .attributes = {kKeepDims, kSeparator}, .cycles = 256);

std::string_view Encode(uint32_t code, std::array<char, 4>& bytes) {
  const size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; --i, code >>= 6) bytes[i] = static_cast<char>(0x80 | (code & 0x3F));
  bytes[0] = static_cast<char>(size == 1 ? code : 0xFF00U >> size | code);
  return {bytes.data(), size};
}

Status InferReplacement(const Call& call) {
  const Tensor &from = call.input(1), &to = call.input(2);
  return SameShape(from, to) ? InferLikeInput(call) : call.Fail("it has {} characters to replace by {}", from, to);
}

Status ReplaceCharacters(const Call& call) {
  const std::span from(call.input(1).data<int32_t>(), call.input(1).count());
  return WriteStrings(call, [&](int64_t index, const auto& put) {
    std::array<char, 4> bytes{};
    for (std::string_view rest = TextAt(call.input(0), index); !rest.empty();) {
      const char* start = rest.data();
      const int32_t code = TakeCodePoint(rest);
      const auto found = std::ranges::lower_bound(from, code);
      put(found != from.end() && *found == code ? Encode(call.input(2).data<int32_t>()[found - from.begin()], bytes)
                                                : std::string_view(start, rest.data()));
    }
  });
}

NNACL_OPERATOR(StringNormalize, InferReplacement, ReplaceCharacters,
               .summary = "Replaces each of the ascending code points in `from` by the one in `to`.",
               .types = DataType_String, .inputs = {{"x"}, {"from", 0, DataType_Int32}, {"to", 0, DataType_Int32}},
               .outputs = {{"y", kLikeInput}}, .cycles = 4096);

// Counts the parts of one string, and stores them if it has a place for them.
struct Parts {
  void Add(std::string_view part) {
    if (row) row[count] = {part.data(), part.size()};
    ++count;
  }

  NnaclString* row = nullptr;
  int64_t count = 0;
};

Status InferParts(const Call& call) {
  call.SetType(DataType_Int64, 1);
  return NNACL_INFER_INVALID;
}

// Gives each string a row of parts along a new last axis, filled up with empty strings.
template <void (*kCut)(const Call&, std::string_view, Parts&)>
Status WriteParts(const Call& call) {
  const Tensor& x = call.input(0);
  Shape shape = ShapeOf(x);
  NNACL_TRY(call.AllocateOutput(shape, 1));
  shape.push_back(0);
  for (int64_t i = 0; i < x.count(); ++i) {
    if (call.Stopped(1 + std::ssize(TextAt(x, i)))) return NNACL_OK;
    Parts parts;
    kCut(call, TextAt(x, i), parts);
    call.output(1).data<int64_t>()[i] = parts.count;
    shape.back() = std::max(shape.back(), parts.count);
  }
  NNACL_TRY(call.AllocateOutput(shape));
  std::fill_n(call.output().data<NnaclString>(), call.output().count(), NnaclString{"", 0});
  for (int64_t i = 0; i < x.count() && !call.Stopped(1 + std::ssize(TextAt(x, i))); ++i) {
    Parts parts{call.output().data<NnaclString>() + i * shape.back()};
    kCut(call, TextAt(x, i), parts);
  }
  return NNACL_OK;
}

// string_view's own search cannot be stopped, and may compare the whole delimiter at each place.
size_t FindDelimiter(const Call& call, std::string_view text, std::string_view delimiter) {
  for (size_t at = 0; (at = text.find(delimiter[0], at)) != kNoMatch && !call.Stopped(std::ssize(delimiter)); ++at) {
    if (std::string_view(text.data() + at, text.size() - at).starts_with(delimiter)) return at;
  }
  return kNoMatch;
}

void CutAtDelimiters(const Call& call, std::string_view text, Parts& parts) {
  const std::string_view delimiter = call.Get(kDelimiter);
  const auto skip_spaces = [&] { text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size())); };
  if (delimiter.empty()) {
    skip_spaces();
    if (text.empty()) return;
    text.remove_suffix(text.size() - 1 - text.find_last_not_of(kWhiteSpace));
  }
  for (const int64_t limit = call.Get(kMaxSplits); parts.count != limit;) {
    const size_t end = delimiter.empty() ? text.find_first_of(kWhiteSpace) : FindDelimiter(call, text, delimiter);
    if (end == kNoMatch) break;
    parts.Add({text.data(), end});
    text.remove_prefix(end + delimiter.size());
    if (delimiter.empty()) skip_spaces();
  }
  parts.Add(text);
}

NNACL_OPERATOR(StringSplit, InferParts, WriteParts<CutAtDelimiters>, .summary = "Splits each string at a delimiter.",
               .types = DataType_String, .inputs = {{"x"}}, .outputs = {{"parts"}, {"counts"}},
               .attributes = {kDelimiter, kMaxSplits}, .data_dependent_shape = true);

struct Automaton {
  explicit Automaton(const Call& call)
      : call(call), bounds(call.input(1).data<int32_t>(), call.input(1).count()), table(call.input(2)) {}

  static Status Check(const Call& call) {
    const Tensor &bounds = call.input(1), &table = call.input(2);
    if (table.rank() == 2 && table.dim(0) > 0 && table.dim(1) == bounds.count() + 2) return NNACL_OK;
    return call.Fail("the table {} does not fit the bounds {}", table, bounds);
  }

  int64_t edge() const { return table.dim(1) - 1; }
  int64_t TakeColumn(std::string_view& text) const {
    return text.empty() ? edge() : std::ranges::upper_bound(bounds, TakeCodePoint(text)) - bounds.begin();
  }

  // The bytes and the characters of the longest match at the start of `text`, after a character of that column.
  // It counts its work, and its callers stop.
  std::pair<size_t, int64_t> Longest(std::string_view text, int64_t previous) const {
    std::pair<size_t, int64_t> match{kNoMatch, 0};
    std::string_view rest = text;
    int64_t state = table.data<int32_t>()[previous] >> 1;
    for (int64_t length = 0, column = 0; state >= 0 && state < table.dim(0) && column != edge(); ++length) {
      const size_t position = text.size() - rest.size();
      column = TakeColumn(rest);
      const int32_t entry = table.data<int32_t>()[state * table.dim(1) + column];
      if ((entry & 1) != 0) match = {position, length};
      state = entry >> 1;
    }
    call.Stopped(rest.data() - text.data());
    return match;
  }

  const Call& call;
  std::span<const int32_t> bounds;
  const Tensor& table;
};

Status InferMatch(const Call& call) {
  call.SetType(DataType_Bool);
  NNACL_TRY(Automaton::Check(call));
  return InferLikeInput(call);
}

Status Match(const Call& call) {
  const Automaton automaton(call);
  for (int64_t i = 0; i < call.input(0).count() && !call.Stopped(1); ++i) {
    const std::string_view text = TextAt(call.input(0), i);
    call.output().data<uint8_t>()[i] = automaton.Longest(text, automaton.edge()).first == text.size() ? 1 : 0;
  }
  return NNACL_OK;
}

NNACL_OPERATOR(MatchAutomaton, InferMatch, Match, .summary = "Whether a finite automaton accepts each whole string.",
               .types = DataType_String, .inputs = {{"x"}, {"bounds", 0, DataType_Int32}, {"table", 0, DataType_Int32}},
               .outputs = {{"y", kLikeInput}}, .cycles = 4096);

Status InferMatches(const Call& call) {
  const Status status = InferParts(call);
  NNACL_TRY(Automaton::Check(call));
  return status;
}

void CutOutMatches(const Call& call, std::string_view text, Parts& parts) {
  const Automaton automaton(call);
  const int64_t min_length = std::max<int64_t>(call.Get(kMinLength), 1);
  for (int64_t previous = automaton.edge(); !text.empty() && !call.Stopped(1);) {
    const auto [size, length] = automaton.Longest(text, previous);
    if (length >= min_length) parts.Add({text.data(), size});
    for (int64_t left = length >= min_length ? length : 1; left > 0; --left) previous = automaton.TakeColumn(text);
  }
}

NNACL_OPERATOR(FindMatches, InferMatches, WriteParts<CutOutMatches>,
               .summary = "Finds the longest parts of each string that a finite automaton accepts, from the left.",
               .types = DataType_String, .inputs = {{"x"}, {"bounds", 0, DataType_Int32}, {"table", 0, DataType_Int32}},
               .outputs = {{"parts"}, {"counts"}}, .attributes = {kMinLength}, .data_dependent_shape = true);

}  // namespace

int32_t TakeCodePoint(std::string_view& text) {
  constexpr int32_t kReplacement = 0xFFFD;
  constexpr std::array<int32_t, 5> kMinOfSize{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = std::countl_one(lead);
  bool valid = size >= 2 && size <= std::min<size_t>(text.size(), 4);
  int32_t code = lead & 0x7F >> size;
  for (size_t i = 1; valid && i < size; ++i) {
    valid = (text[i] & 0xC0) == 0x80;
    code = code << 6 | (text[i] & 0x3F);
  }
  valid = valid && code >= kMinOfSize[size] && code <= kMaxCodePoint;
  text.remove_prefix(valid ? size : 1);
  return valid || size == 0 ? code : kReplacement;
}

}  // namespace nnacl
