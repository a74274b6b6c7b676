// Whole files, in and out.
#ifndef TOOLS_COMMON_FILES_H_
#define TOOLS_COMMON_FILES_H_

#include <initializer_list>

#include "base/overwrite_guard.h"
#include "base/port/system.h"
#include "common/failure.h"

namespace linnet::tools {

class InputFile {
 public:
  explicit InputFile(const std::string& path) : name_(Quoted(path)), mapping_(Take(MapFile(path))) {}
  // A part of another file, such as an archive.
  InputFile(std::string name, SharedBytes bytes) : name_(std::move(name)), mapping_(std::move(bytes)) {}

  // The path in quotes, for messages.
  const std::string& name() const { return name_; }
  Bytes bytes() const { return mapping_.bytes; }
  std::string_view chars() const { return {reinterpret_cast<const char*>(bytes().data()), bytes().size()}; }
  // Without the byte order mark that some editors put before UTF-8.
  std::string_view text() const { return chars().substr(chars().starts_with("\xef\xbb\xbf") ? 3 : 0); }

 private:
  std::string name_;
  SharedBytes mapping_;
};

// For what an OverwriteGuard says. A clash of names is the command line's fault.
inline void CheckGuard(const Status& status) {
  if (status.code() == Code::kInvalidArgument) FailUsage(status.message());
  Check(status);
}

// A failure leaves an existing file as it was.
inline void WriteFile(const std::string& path, std::string_view head, Bytes tail = {}) {
  const std::initializer_list<Bytes> pieces = {std::as_bytes(std::span(head)), tail};
  Check(ReplaceFile(path, pieces));
}

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_FILES_H_
