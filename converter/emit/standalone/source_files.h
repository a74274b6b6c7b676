// nnacl's own sources, which the converter carries. cmake/Embed.cmake makes the table.
#ifndef CONVERTER_EMIT_STANDALONE_SOURCE_FILES_H_
#define CONVERTER_EMIT_STANDALONE_SOURCE_FILES_H_

#include <span>
#include <string_view>

namespace linnet::standalone {

struct SourceFile {
  std::string_view path, text;
};

std::span<const SourceFile> LibrarySources();

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_SOURCE_FILES_H_
