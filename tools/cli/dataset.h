// The samples of an .npz file, in batches for a trainer.
#ifndef TOOLS_CLI_DATASET_H_
#define TOOLS_CLI_DATASET_H_

#include <span>
#include <string>
#include <vector>

#include "common/array.h"

namespace linnet::tools {

class Dataset {
 public:
  // The model's last input is the labels.
  Dataset(const std::string& path, const Model& model);

  // The samples in batches of about that size: a model with a fixed batch takes only multiples of it. They are in an
  // order that follows from the seed, or without one in the file's.
  std::vector<std::vector<int64_t>> Batches(int64_t size, std::optional<uint64_t> seed) const;

  // An array for each of the model's inputs.
  std::vector<Array> Gather(std::span<const int64_t> samples) const;

  // How many samples fit into no batch.
  int64_t remainder() const { return count_ % unit_; }

 private:
  std::vector<Array> arrays_;
  int64_t count_, unit_;
};

}  // namespace linnet::tools

#endif  // TOOLS_CLI_DATASET_H_
