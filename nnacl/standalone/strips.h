// How standalone code runs any drivers in strips.
#ifndef NNACL_STANDALONE_STRIPS_H_
#define NNACL_STANDALONE_STRIPS_H_

#include "nnacl/drivers/strips.h"
#include "nnacl/standalone/run.h"

namespace nnacl::drivers {

struct Stage {
  void RunRows(const Frame& frame, Index begin, Index end) const { run(driver, frame, begin, end); }

  void (*run)(const void* driver, const Frame& frame, Index begin, Index end);
  const void* driver;
  StageRows window;
};

template <typename Driver>
void RowsOf(const void* driver, const Frame& frame, Index begin, Index end) {
  static_cast<const Driver*>(driver)->RunRows(frame, begin, end);
}

// A stage's output operand points to its buffer.
[[gnu::noinline]] inline void RunStages(std::span<const Stage> stages, const void** operands, void* scratch,
                                        StageProgress* progress) {
  for (size_t i = 0; i < stages.size(); ++i)
    progress[i] = {static_cast<uint8_t*>(const_cast<void*>(operands[stages[i].window.y])), 0, 0};
  Strips<Stage>{stages.data(), operands, static_cast<float*>(scratch), progress, {}}.Produce(
      static_cast<int>(stages.size()) - 1, stages.back().window.rows);
}

template <size_t kStages, size_t kOperands>
void RunInStrips(const Stage (&stages)[kStages], const void* (&&operands)[kOperands], void* scratch = nullptr) {
  StageProgress progress[kStages];
  RunStages(stages, operands, scratch, progress);
}

}  // namespace nnacl::drivers

#endif  // NNACL_STANDALONE_STRIPS_H_
