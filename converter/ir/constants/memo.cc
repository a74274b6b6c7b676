#include "converter/ir/constants/memo.h"

namespace linnet::converter {
namespace {

template <typename Range>
void AppendToKey(std::string& key, const Range& range) {
  const Bytes bytes = as_bytes(std::span(range));
  key.append(std::to_string(bytes.size()))
      .append(":")
      .append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace

ConstantMemo::WeakConstant::WeakConstant(const Value& constant)
    : tensor_(constant.tensor()),
      owner_(constant->constant->owner),
      encoding_(constant->encoding),
      has_encoding_(constant->encoding != nullptr) {}

Value ConstantMemo::WeakConstant::Lock() const {
  Value constant(Array{tensor_, owner_.lock()});
  constant->encoding = encoding_.lock();
  return constant;
}

bool ConstantMemo::Entry::expired() const {
  return std::ranges::any_of(operands.empty() ? results : operands, &WeakConstant::expired);
}

// Each reader of a weight makes its own axes, shapes and scales, so the lesser operands are compared by content.
std::string ConstantMemo::KeyOf(const Draft& draft, std::vector<WeakConstant>& operands) {
  size_t max_compared = 1 << 10;
  for (const Value& input : draft.inputs) {
    if (input) max_compared = std::max(max_compared, nnacl::ByteSize(input.tensor()) / 16);
  }
  std::string key;
  AppendToKey(key, std::array<size_t, 3>{draft.type, draft.output_count, draft.inputs.size()});
  for (const Value& input : draft.inputs) {
    AppendToKey(key, std::array<int, 2>{input ? input.dtype() : DataType_Undefined, input ? input.type().format : 0});
    if (!input) continue;
    AppendToKey(key, nnacl::ShapeOf(input.tensor()));
    if (nnacl::ByteSize(input.tensor()) <= max_compared && !(input->encoding && input.rank() > 1)) {
      AppendToKey(key, input->constant->bytes());
    } else {
      AppendToKey(key, std::array<const void*, 2>{input.tensor().data_, input->encoding.get()});
      operands.emplace_back(input);
    }
  }
  for (const Attribute& attribute : draft.attributes) {
    AppendToKey(key, attribute.key);
    AppendToKey(key, attribute.ints);
    AppendToKey(key, attribute.floats);
    AppendToKey(key, attribute.text);
  }
  return key;
}

Values ConstantMemo::Get(const Draft& draft, const std::function<Values()>& compute) {
  Entry entry;
  const std::string key = KeyOf(draft, entry.operands);
  const auto found = entries_.find(key);
  const bool is_repeated = found != entries_.end() && !found->second.expired();
  Values results;
  if (is_repeated && std::ranges::none_of(found->second.results, &WeakConstant::expired)) {
    for (const WeakConstant& result : found->second.results) results.push_back(result.Lock());
    return results;
  }
  results = compute();
  if (results.empty()) return results;
  for (const Value& result : results) {
    entry.results.emplace_back(result);
    // It is a step on the way to another constant, whose key has its address. Panels are never that.
    if (is_repeated && result.type().format == Format_Plain) entry.kept.push_back(entry.results.back().Lock());
    bytes_since_sweep_ += nnacl::ByteSize(result.tensor());
  }
  entries_.insert_or_assign(key, std::move(entry));
  // Looking at an entry costs about as much as computing this many bytes.
  constexpr size_t kBytesPerEntry = 256;
  if (bytes_since_sweep_ > kBytesPerEntry * entries_.size()) {
    std::erase_if(entries_, [](const auto& pair) { return pair.second.expired(); });
    bytes_since_sweep_ = 0;
  }
  return results;
}

}  // namespace linnet::converter
