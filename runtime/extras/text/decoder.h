// A model's session, and the tokens that its KV cache holds.
#ifndef RUNTIME_EXTRAS_TEXT_DECODER_H_
#define RUNTIME_EXTRAS_TEXT_DECODER_H_

#include <atomic>
#include <memory>

#include "runtime/extras/text/vocabulary.h"

namespace linnet::text {

class Decoder {
 public:
  Decoder(const linnet_model* model, const linnet_options* options, const tables::Generation& stored);

  // Forgets all tokens. The next run also encodes this input, which is borrowed until then.
  void Restart(const linnet_tensor& encoder_input);
  // Forgets the tokens that `ids` does not begin with, and gives the number of those that are left.
  size_t Rewind(std::span<const int32_t> ids);
  // The logits of the token after `ids`, which begin with the tokens that it holds, and have more.
  std::span<float> Read(std::span<const int32_t> ids);

  // From any thread. Until `is_cancelled` is cleared, Read fails.
  void Cancel();
  std::atomic<bool> is_cancelled = false;

 private:
  void Forget();
  void Run(std::span<const int32_t> chunk);

  std::unique_ptr<linnet_session, decltype(&linnet_session_free)> session_{nullptr, linnet_session_free};
  std::optional<size_t> ids_input_, positions_input_, encoder_input_;
  const size_t max_chunk_, short_length_;
  Ids held_;
  std::vector<float> logits_;
};

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_DECODER_H_
