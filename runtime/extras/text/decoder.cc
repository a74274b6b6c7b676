#include "runtime/extras/text/decoder.h"

#include <algorithm>
#include <numeric>

namespace linnet::text {
namespace {

std::optional<size_t> FindInput(const linnet_model* model, std::string_view name) {
  for (size_t i = 0; const linnet_value_info* input = linnet_model_input(model, i); ++i) {
    if (input->name == name) return i;
  }
  return std::nullopt;
}

bool TakesOneToken(const linnet_model* model, std::optional<size_t> ids) {
  return ids && linnet_model_input(model, *ids)->rank == 2 && linnet_model_input(model, *ids)->shape[1] == 1;
}

}  // namespace

Decoder::Decoder(const linnet_model* model, const linnet_options* options, const tables::Generation& stored)
    : ids_input_(FindInput(model, "input_ids")),
      positions_input_(FindInput(model, "position_ids")),
      encoder_input_(FindInput(model, "encoder_input")),
      max_chunk_(TakesOneToken(model, ids_input_) ? 1 : std::max(stored.max_chunk(), 1U)),
      short_length_(stored.short_length()) {
  linnet_session* session = nullptr;
  Check(linnet_session_create(model, options, &session));
  session_.reset(session);
}

void Decoder::Forget() {
  Check(linnet_session_reset_state(session_.get()));
  held_.clear();
}

void Decoder::Restart(const linnet_tensor& encoder_input) {
  if (!encoder_input_) DamagedTables();
  Forget();
  Check(linnet_session_set_input(session_.get(), *encoder_input_, &encoder_input));
}

size_t Decoder::Rewind(std::span<const int32_t> ids) {
  // The last token is read in any case, for its logits.
  const size_t common = std::ranges::mismatch(held_, ids.first(ids.size() - 1)).in1 - held_.begin();
  const bool has_other_rotations = std::max(held_.size(), ids.size()) > short_length_ && common <= short_length_;
  // Recurrent state cannot go back.
  if (has_other_rotations || (common < held_.size() && linnet_session_truncate(session_.get(), common) != LINNET_OK))
    Forget();
  held_.resize(std::min(common, held_.size()));
  return held_.size();
}

std::span<float> Decoder::Read(std::span<const int32_t> ids) {
  if (short_length_ > 0 && held_.size() <= short_length_ && ids.size() > short_length_) {
    // The graph chooses its rotations by the length so far.
    Forget();
    Run(ids.first(short_length_ + 1));
  }
  while (held_.size() < ids.size()) {
    // Chunks of about one size share a plan, and none is left too short to fill the tiles.
    const size_t left = ids.size() - held_.size(), chunks = (left + max_chunk_ - 1) / max_chunk_;
    Run(ids.subspan(held_.size(), (left + chunks - 1) / chunks));
  }
  linnet_tensor logits{};
  Check(linnet_session_output(session_.get(), 0, &logits));
  if (logits.dtype != LINNET_FLOAT32) DamagedTables();
  const auto* first = static_cast<const float*>(logits.data);
  const size_t count = logits.size / sizeof(float);
  logits_.assign(first, first + count);
  return logits_;
}

void Decoder::Run(std::span<const int32_t> chunk) {
  if (is_cancelled) throw Failure(LINNET_CANCELLED, "the answer was cancelled");
  if (!ids_input_) DamagedTables();
  const std::vector<int64_t> ids(chunk.begin(), chunk.end());
  std::vector<int64_t> positions(chunk.size());
  std::iota(positions.begin(), positions.end(), held_.size());
  const auto feed = [&](size_t input, const std::vector<int64_t>& row) {
    const linnet_tensor tensor{LINNET_INT64, 2, {1, std::ssize(row)}, row.data(), row.size() * sizeof(int64_t)};
    Check(linnet_session_set_input(session_.get(), input, &tensor));
  };
  feed(*ids_input_, ids);
  if (positions_input_) feed(*positions_input_, positions);
  held_.reserve(held_.size() + chunk.size());
  Check(linnet_session_run(session_.get()));
  held_.insert(held_.end(), chunk.begin(), chunk.end());
  if (encoder_input_) Check(linnet_session_use_default(session_.get(), *encoder_input_));
}

void Decoder::Cancel() {
  is_cancelled = true;
  linnet_session_cancel(session_.get());
}

}  // namespace linnet::text
