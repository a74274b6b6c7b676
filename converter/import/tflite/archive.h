// A zip archive in memory: a MediaPipe bundle, or the files that follow a model's FlatBuffer.
#ifndef CONVERTER_IMPORT_TFLITE_ARCHIVE_H_
#define CONVERTER_IMPORT_TFLITE_ARCHIVE_H_

#include "converter/ir/value.h"

struct zip;

namespace linnet::converter::tflite {

class Archive {
 public:
  // It is empty unless `whole` ends with an archive. The bytes are borrowed.
  explicit Archive(Bytes whole);

  const std::vector<std::string>& names() const { return names_; }
  // Fails if the member is damaged, or unpacks to more than `limit` bytes.
  Value Read(size_t index, uint64_t limit) const;

 private:
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_ARCHIVE_H_
