// A zip archive in memory: a MediaPipe bundle, or the files that follow a model's FlatBuffer.
#ifndef CONVERTER_IMPORT_TFLITE_ARCHIVE_H_
#define CONVERTER_IMPORT_TFLITE_ARCHIVE_H_

#include "converter/import/common/flat_file.h"

struct zip;

namespace linnet::converter::tflite {

class Archive {
 public:
  // It is empty unless `whole` ends with an archive. The bytes are borrowed.
  explicit Archive(Bytes whole);

  const std::vector<std::string>& names() const { return names_; }
  // Fails if the member is damaged. Its sizes count as work of `file`.
  Value Read(size_t index, const FlatFile& file) const;

 private:
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_ARCHIVE_H_
