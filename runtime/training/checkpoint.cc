// Saves and loads a trainer. docs/internals/format.md describes the file.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/checksum.h"
#include "base/overwrite_guard.h"
#include "runtime/training/trainer.h"

namespace linnet {
namespace {

constexpr std::array kIdentifier{'L', 'N', 'T', 'C'};
constexpr uint32_t kVersion = 1;

struct Header {
  std::array<char, 4> identifier = kIdentifier;
  uint32_t version = kVersion;
  uint32_t fingerprint;
  // The lowest bit says whether a step has failed.
  uint32_t epochs_and_failure;
  uint64_t updates, pending_steps, random_state;
  double pending_labels;
  Settings settings;
};
static_assert(sizeof(Header) == 112);

template <typename T>
Bytes BytesOf(const T& value) {
  return as_bytes(std::span(&value, 1));
}

Result<Header> ReadHeader(Bytes file, const std::string& name, uint32_t fingerprint) {
  const auto refuse = [&](const char* reason) { return Error(Code::kInvalidModel, name, " ", reason); };
  Header header{.identifier = {}};
  std::copy_n(file.begin(), std::min(file.size(), sizeof(header)), reinterpret_cast<std::byte*>(&header));
  if (header.identifier != kIdentifier) return refuse("is not a checkpoint of Linnet's");
  if (header.version > kVersion)
    return Error(Code::kUnsupported, name, " has checkpoint version ", header.version, ", and this Linnet reads up to ",
                 kVersion, "; update Linnet");
  if (file.size() < sizeof(header) + sizeof(uint32_t) || !EndsWithChecksum(file))
    return refuse("is truncated or damaged: its checksum is wrong");
  if (header.fingerprint != fingerprint)
    return refuse("is a checkpoint of another model, or of one with other trainable weights, loss or optimizer");
  bool is_sound = header.version > 0 && header.pending_labels >= 0 && std::isfinite(header.pending_labels);
  for (size_t i = 0; i < kSettingCount; ++i)
    is_sound = is_sound && Optimizer::Check(static_cast<Setting>(i), header.settings[i]).ok();
  return is_sound ? Result<Header>(header) : refuse("is damaged: its settings are out of range");
}

}  // namespace

Status Trainer::Save(const std::string& path) {
  LINNET_TRY(OverwriteGuard().CheckOutput("the checkpoint", path, FileKind::kCheckpoint));
  const Header header{.fingerprint = model_->training->fingerprint(),
                      .epochs_and_failure = epochs_ << 1 | (has_failed_ ? 1 : 0),
                      .updates = optimizer_.updates,
                      .pending_steps = pending_steps_,
                      .random_state = context_.random_state_,
                      .pending_labels = pending_.labels(),
                      .settings = optimizer_.settings};
  std::vector<Bytes> pieces{BytesOf(header), as_bytes(weights_.span()), as_bytes(optimizer_.Moments())};
  if (pending_.labels() > 0) pieces.emplace_back(as_bytes(pending_.numbers()));
  const uint32_t checksum = Checksum(pieces);
  pieces.push_back(BytesOf(checksum));
  return ReplaceFile(path, pieces);
}

Status Trainer::Load(const std::string& path) {
  LINNET_ASSIGN(const SharedBytes file, MapFile(path));
  LINNET_ASSIGN(const Header header, ReadHeader(file.bytes, Quoted(path), model_->training->fingerprint()));
  const std::array targets{weights_.span(), optimizer_.Moments(),
                           header.pending_labels > 0 ? pending_.numbers() : std::span<float>()};
  std::span stored(reinterpret_cast<const float*>(file.bytes.data() + sizeof(Header)),
                   targets[0].size() + targets[1].size() + targets[2].size());
  if (sizeof(Header) + stored.size_bytes() + sizeof(uint32_t) != file.bytes.size())
    return Error(Code::kInvalidModel, Quoted(path), " is a checkpoint of another model: its size differs");
  for (const std::span<float> target : targets) {
    std::copy_n(stored.begin(), target.size(), target.begin());
    stored = stored.subspan(target.size());
  }
  pending_.Restore(header.pending_labels);
  epochs_ = header.epochs_and_failure >> 1;
  has_failed_ = (header.epochs_and_failure & 1) != 0 && context_.all_reduce_;
  pending_steps_ = header.pending_steps;
  optimizer_.updates = header.updates;
  optimizer_.settings = header.settings;
  context_.random_state_ = header.random_state;
  return {};
}

}  // namespace linnet
