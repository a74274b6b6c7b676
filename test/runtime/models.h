// The models that several tests of the runtime use, and a short way to run one.
#ifndef TEST_RUNTIME_MODELS_H_
#define TEST_RUNTIME_MODELS_H_

#include "linnet/linnet.hpp"
#include "support/model_builder.h"

namespace linnet::test {

// Each takes a float32 input "x" first, and has one output.

// 2 * x + 1, for x [?, 3].
ModelBuilder Affine();
// For x [?, ?, ?, 8]: convolutions, a residual, a pool, and an attention block, so that most kinds of kernel run.
ModelBuilder Network();
// Adds 1 to x [?], as often as the int64 scalar "trips" says.
ModelBuilder CountingLoop();
// Adds x [?] to its state, which starts as 0.5, and gives the sum.
ModelBuilder RunningSum();

// The providers that this build has.
std::vector<std::string> Providers();

void CheckRefused(const Outcome& outcome, linnet_status status, const std::string& reason);
// By the loader.
void CheckRefused(ModelBuilder& builder, const std::string& reason, linnet_status status = LINNET_INVALID_MODEL);

// An input of odd sizes.
inline const Integers kImage{1, 37, 41, 8};
inline const std::vector<float> kPixels = Noise(37 * 41 * 8);

// It is removed at the end.
struct TemporaryFile {
  explicit TemporaryFile(Bytes bytes = {});
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  std::string path;
};

// A session with the file that it runs from. Whatever fails in here fails the test.
class Runner {
 public:
  explicit Runner(ModelBuilder builder, const api::SessionOptions& options = {});

  api::Session* operator->() { return &session_; }
  // Sets the first input, runs, and copies the first output.
  std::vector<float> Run(std::span<const float> x, const Integers& shape);

 private:
  File file_;
  api::Session session_;
};

}  // namespace linnet::test

#endif  // TEST_RUNTIME_MODELS_H_
