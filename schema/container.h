// The .lnt container: a size-prefixed FlatBuffer, the weights, and tail padding.
#ifndef SCHEMA_CONTAINER_H_
#define SCHEMA_CONTAINER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/port/system.h"
#include "schema/model_generated.h"

namespace linnet::schema {

inline constexpr uint32_t kFormatVersion = 1;
// Of the weights within the file, and of each tensor within the weights: one cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;
// XNNPACK may read 16 bytes past any tensor. The last four are the file's checksum.
inline constexpr size_t kTailPadding = 64;

struct Contents {
  const Model* model;
  // The FlatBuffer that `model` lies in, with its prefix.
  Bytes graph;
  Bytes weights;
  // The file, without whatever follows its tail.
  Bytes whole;
};

using Tail = std::array<uint32_t, kTailPadding / sizeof(uint32_t)>;

// The zeros that lead from that many bytes to a multiple of kAlignment.
Bytes PaddingAfter(uint64_t size);

// What ends a file that begins with these pieces.
Tail TailAfter(std::span<const Bytes> pieces);

// Verifies the FlatBuffer and the file's length. What the graph means is for the runtime's loader to check.
// `file` is aligned to 4 bytes. Messages call it `name`.
Result<Contents> Verify(Bytes file, std::string_view name);

// What a file's first bytes say that it is.
bool HasIdentifier(Bytes file);
bool StartsLikeOnnx(Bytes file);
bool IsLfsPointer(Bytes file);

// What is wrong with a file that neither the loader nor the converter could take: an empty one, a Git LFS pointer, a
// web page, an archive, another runtime's model.
std::optional<std::string> DiagnoseDownload(Bytes file);

// Lays out a file. It borrows the weights until the last use of Finish's result.
class Writer {
 public:
  // Appends one tensor's bytes, and returns their offset within the weights.
  uint64_t AddWeights(Bytes bytes);

  // Sets the model's version and weights size. The file is the returned pieces, end to end: the graph, each tensor, all
  // with a piece of padding after them, and the tail.
  Result<std::vector<Bytes>> Finish(ModelT& model);

 private:
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Bytes> weights_;
  uint64_t weights_size_ = 0;
  Tail tail_{};
};

}  // namespace linnet::schema

#endif  // SCHEMA_CONTAINER_H_
