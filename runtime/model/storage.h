// The bytes of a model, and the checks that they are as they were written and as they were loaded.
#ifndef RUNTIME_MODEL_STORAGE_H_
#define RUNTIME_MODEL_STORAGE_H_

#include <atomic>
#include <mutex>

#include "base/port/system.h"

namespace linnet {

// Any number of threads may use it at once.
class ModelStorage {
 public:
  // Memory that nobody changes. Messages call it `name`.
  ModelStorage(SharedBytes memory, std::string name) : memory_(std::move(memory)), name_(std::move(name)) {}
  ~ModelStorage();
  // Without a size, it maps the whole file.
  static Result<std::unique_ptr<ModelStorage>> Map(Result<OpenFile> file, uint64_t offset, std::optional<uint64_t> size,
                                                   std::string name);

  Bytes bytes() const { return memory_.bytes; }
  const std::string& name() const { return name_; }
  bool can_change() const { return can_change_.load(std::memory_order_acquire); }

  // The loader calls these three. The first copies bytes that are not aligned for the kernels, and a small file.
  void Align();
  // The model's checksum is the last four of that many bytes.
  void SetSize(size_t size);
  // Runs read little of this part, such as an embedding table, so the checksum does not leave it resident.
  void MarkRarelyRead(Bytes part);

  // Only the first call reads the whole file.
  Status VerifyChecksum();
  // Comes before any read of the bytes, which a rewritten file would change, and a shortened one turn into a signal. It
  // takes one system call, unless the file has been touched.
  Status CheckUnchanged() { return can_change() ? CheckFile() : Status(); }
  // Moves the bytes into memory of the process's own, at the same address, so that no check is needed any more.
  Status Detach();
  // Keeps the bytes resident for the rest of its life.
  Status Lock();
  // Takes a part out of the process's memory until it is read again, if the file can bring it back.
  void Evict(Bytes part);

 private:
  Status CheckFile();
  bool HasRightChecksum() const;

  SharedBytes memory_;
  const std::string name_;
  std::vector<Bytes> rarely_read_;
  uint32_t stored_checksum_ = 0;
  std::atomic<bool> can_change_ = false, is_locked_ = false;

  std::mutex mutex_;
  bool is_verified_ = false;
  // Whether Detach has begun. Pages that it has copied would come back as zeros if they were dropped.
  bool is_copied_ = false;
  std::optional<OpenFile> file_;
  uint64_t offset_ = 0;
  // Of the file when it was last known to hold the model.
  FileStamp stamp_;
};

}  // namespace linnet

#endif  // RUNTIME_MODEL_STORAGE_H_
