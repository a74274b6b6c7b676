#include "benchmark_model/source.h"

#include <cstdio>
#include <cstring>

#include "common/text.h"
#include "schema/container.h"
#if LINNET_CONVERTER
#include "converter/converter.h"
#endif

namespace linnet::tools {

ModelSource::ModelSource(std::string path) : path_(std::move(path)), file_(path_) {
#if LINNET_CONVERTER
  if (schema::HasIdentifier(file_.bytes()) || path_.ends_with(".lnt")) return;
  std::string bytes;
  const converter::Report report = Take(converter::ConvertToMemory(path_, bytes, {.check = false}));
  converted_size_ = bytes.size();
  converted_.reset(static_cast<std::byte*>(
      std::aligned_alloc(schema::kAlignment, bytes.size() + -bytes.size() % schema::kAlignment)));
  if (!converted_) throw std::bad_alloc();
  std::memcpy(converted_.get(), bytes.data(), bytes.size());
  std::printf(
      "Converted %s in memory, to %zu nodes from %zu. For true figures of start-up and memory, measure its .lnt "
      "file.\n",
      Visible(path_).c_str(), report.nodes, report.source_nodes);
#endif
}

Model ModelSource::Load() const {
  return Take(converted_ ? Model::FromBuffer({converted_.get(), converted_size_}) : Model::Load(path_));
}

}  // namespace linnet::tools
