// The part of nnacl's sources that a program needs.
#ifndef CONVERTER_EMIT_STANDALONE_LIBRARY_H_
#define CONVERTER_EMIT_STANDALONE_LIBRARY_H_

#include <span>

#include "converter/emit/standalone/program.h"

namespace linnet::standalone {

struct Selection {
  // In the order in which to include them.
  std::vector<std::string> units;
  // With the headers that those include; and the headers of the C++ library that they all need.
  std::set<std::string> files, standard_headers;
  // The microkernels whose sources are among them.
  std::set<std::string> microkernels;
};

Selection SelectSources(const Program& program, bool is_micro);

// Where a file lies in the folder. A source gets another ending, so that no IDE compiles it on its own.
std::string PathInFolder(std::string_view path);

// Its text there, with includes that need no search path.
std::string TextInFolder(std::string_view path);

// nnacl/kernels/table.inc, with only these rows.
std::string TableOf(const std::set<std::string>& microkernels);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_LIBRARY_H_
