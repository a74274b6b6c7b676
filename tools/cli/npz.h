// NumPy's .npz archives, compressed or not.
#ifndef TOOLS_CLI_NPZ_H_
#define TOOLS_CLI_NPZ_H_

#include <optional>

#include "common/files.h"

struct zip;

namespace linnet::tools {

class Npz {
 public:
  explicit Npz(const std::string& path);

  // As they were given to numpy.savez.
  const std::vector<std::string>& names() const { return names_; }
  // The .npy file of one of them.
  InputFile Read(size_t index) const;

 private:
  std::string name_;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

}  // namespace linnet::tools

#endif  // TOOLS_CLI_NPZ_H_
