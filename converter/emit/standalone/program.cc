#include "converter/emit/standalone/program.h"

#include <numeric>

#include "converter/emit/standalone/text.h"

namespace linnet::standalone {

std::string Declarations::Add(std::string_view type, std::string_view stem, const std::string& value) {
  const auto [entry, is_new] = names_.try_emplace(StrCat(type, value), StrCat("k", stem, names_.size()));
  const bool is_array = type.ends_with("[]");
  if (is_array) type.remove_suffix(2);
  if (is_new) text_ += Wrapped(StrCat("constexpr ", type, " ", entry->second, is_array ? "[]" : "", value, ";"), 0);
  return entry->second;
}

size_t Weights::Add(Bytes bytes, bool lasts, std::string label) {
  size_t index = all_.size();
  if (lasts) {
    index = by_address_.try_emplace({bytes.data(), bytes.size()}, index).first->second;
  } else {
    const auto entry =
        by_content_.try_emplace({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, index).first;
    index = entry->second;
    bytes = std::as_bytes(std::span(entry->first));
  }
  if (index == all_.size()) all_.push_back({bytes, std::move(label)});
  return index;
}

std::vector<Span> LifetimesOf(const Program& program) {
  std::vector<Span> spans(program.buffers.size()), loops;
  std::vector<int> opened;
  for (int index = 0; index < std::ssize(program.calls); ++index) {
    const Call& call = program.calls[index];
    for (const Place& place : call.operands) {
      if (place.buffer != Place::kNone) spans[place.buffer] = {std::min(spans[place.buffer].first, index), index};
    }
    if (call.kind == Call::Kind::kOpen || call.kind == Call::Kind::kOpenLoop) opened.push_back(index);
    if (call.kind != Call::Kind::kClose) continue;
    if (program.calls[opened.back()].kind == Call::Kind::kOpenLoop) loops.push_back({opened.back(), index});
    opened.pop_back();
  }
  // What crosses the edge of a loop is needed in all of its trips.
  for (const Span& loop : loops) {
    for (Span& span : spans) {
      const bool meets = span.first <= loop.last && span.last >= loop.first;
      if (meets && (span.first <= loop.first || span.last >= loop.last))
        span = {std::min(span.first, loop.first), std::max(span.last, loop.last)};
    }
  }
  return spans;
}

std::vector<size_t> BytesInUse(const Program& program) {
  const std::vector<Span> spans = LifetimesOf(program);
  // As changes at first, which may wrap round.
  std::vector<size_t> bytes(program.calls.size() + 1);
  for (size_t i = 0; i < spans.size(); ++i) {
    if (program.buffers[i].kind != Buffer::Kind::kArena || spans[i].last < 0) continue;
    bytes[spans[i].first] += program.buffers[i].size;
    bytes[spans[i].last + 1] -= program.buffers[i].size;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  bytes.pop_back();
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] += program.calls[i].scratch_size;
  return bytes;
}

}  // namespace linnet::standalone
