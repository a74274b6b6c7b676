#include "converter/emit/standalone/library.h"

#include <filesystem>

#include "converter/emit/standalone/source_files.h"
#include "converter/ir/failure.h"

namespace linnet::standalone {
namespace {

constexpr std::string_view kTable = "nnacl/kernels/table.inc";

std::string_view TextOf(std::string_view path) {
  const auto found = std::ranges::find(LibrarySources(), path, &SourceFile::path);
  return found == LibrarySources().end() ? "" : found->text;
}

std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t length = 0; !text.empty(); text.remove_prefix(std::min(length + 1, text.size())))
    lines.push_back(text.substr(0, length = std::min(text.find('\n'), text.size())));
  return lines;
}

// The path between the quotes or the brackets of an #include, if it starts with `opening`.
std::string_view IncludedBy(std::string_view line, char opening) {
  constexpr std::string_view kDirective = "#include ";
  if (!line.starts_with(kDirective) || line[kDirective.size()] != opening) return {};
  line.remove_prefix(kDirective.size() + 1);
  return line.substr(0, line.find_first_of("\">"));
}

bool IsOfName(char c) { return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The name that ends just before `end`.
std::string_view NameBefore(std::string_view line, size_t end) {
  size_t start = end;
  while (start > 0 && IsOfName(line[start - 1])) --start;
  return line.substr(start, end - start);
}

// The microkernel that a line of the table declares, or nothing.
std::string_view RowOf(std::string_view line) {
  return !line.starts_with('#') && !line.starts_with('/') && line.find("_KERNEL(") != line.npos
             ? NameBefore(line, line.find(','))
             : "";
}

// The names of the functions that a source defines for other files, which start their lines. Those of a class's members
// count under its name.
std::set<std::string_view> DefinedIn(std::string_view text) {
  std::set<std::string_view> names;
  bool is_local = false;
  for (const std::string_view line : LinesOf(text)) {
    is_local = line == "namespace {" || (is_local && line != "}  // namespace");
    const size_t parenthesis = line.find('(');
    if (is_local || parenthesis == line.npos || (!IsOfName(line[0]) && line[0] != '[') || line.starts_with("NNACL_"))
      continue;
    const std::string_view name = NameBefore(line, parenthesis);
    const size_t start = parenthesis - name.size();
    names.insert(line.substr(0, start).ends_with("::") ? NameBefore(line, start - 2) : name);
  }
  return names;
}

// All that it calls or names, outside comments. A driver reaches microkernels only through its table.
std::set<std::string_view> MentionedIn(std::string_view text, bool only_through_table) {
  std::set<std::string_view> names;
  for (std::string_view line : LinesOf(text)) {
    line = line.substr(0, line.find("//"));
    for (size_t end = 1; end <= line.size(); ++end) {
      if (!IsOfName(line[end - 1]) || (end < line.size() && IsOfName(line[end]))) continue;
      const std::string_view name = NameBefore(line, end);
      if (!only_through_table || line.substr(0, end - name.size()).ends_with("kernels.")) names.insert(name);
    }
  }
  return names;
}

// Takes files, what they include, and those of some sources that define what they mention.
class Closure {
 public:
  // Of two sources that define a name, that in the earlier folder counts.
  Closure(std::span<const std::string_view> folders, Selection& selection) : selection_(selection) {
    for (const std::string_view folder : folders) {
      for (const auto& [path, text] : LibrarySources()) {
        if (!path.starts_with(folder) || !path.ends_with(".cc")) continue;
        for (const std::string_view name : DefinedIn(text)) {
          auto& [own_folder, paths] =
              definitions_.try_emplace(name, folder, std::vector<std::string_view>()).first->second;
          if (own_folder == folder) paths.push_back(path);
        }
      }
    }
  }

  void Add(std::string_view path) {
    if (!seen_.insert(path).second) return;
    selection_.files.emplace(path);
    const std::string_view text = TextOf(path);
    for (const std::string_view line : LinesOf(text)) {
      if (const std::string_view header = IncludedBy(line, '"'); !header.empty()) Add(header);
      // The prelude has those of the instruction sets, each under its condition.
      if (const std::string_view header = IncludedBy(line, '<'); !header.empty() && !path.starts_with("nnacl/simd/"))
        selection_.standard_headers.emplace(header);
    }
    if (path.ends_with(".cc")) sources.emplace(path);
    if (path == kTable || path == "nnacl/kernels/table.cc") return;
    for (const std::string_view name :
         MentionedIn(text, path.starts_with("nnacl/drivers/") || path.starts_with("nnacl/standalone/"))) {
      const auto found = definitions_.find(name);
      if (found == definitions_.end() || !MayCall(path, found->second.second[0])) continue;
      called.emplace(name);
      for (const std::string_view source : found->second.second) Add(source);
    }
  }

  std::set<std::string> sources, called;

 private:
  static bool MayCall(std::string_view caller, std::string_view source) {
    const bool is_of_kernels = caller.starts_with("nnacl/kernels/") || caller.starts_with("nnacl/drivers/");
    return is_of_kernels == source.starts_with("nnacl/kernels/") && !caller.starts_with("nnacl/simd/");
  }

  Selection& selection_;
  std::map<std::string_view, std::pair<std::string_view, std::vector<std::string_view>>> definitions_;
  std::set<std::string_view> seen_;
};

// Each declaration is a macro whose first argument is the operator's name.
std::string_view SourceOf(PrimType type) {
  const std::string name = nnacl::NameOf(type);
  for (const auto& [path, text] : LibrarySources()) {
    for (size_t at = path.starts_with("nnacl/ops/") ? text.find("\nNNACL_") : text.npos; at != text.npos;
         at = text.find("\nNNACL_", at + 1)) {
      const size_t start = text.find_first_not_of(" \n", text.find('(', at) + 1);
      if (text.substr(start).starts_with(name) && !IsOfName(text[start + name.size()])) return path;
    }
  }
  throw converter::Failure(Code::kInternal, "no source declares the operator " + name);
}

}  // namespace

Selection SelectSources(const Program& program, bool is_micro) {
  Selection selection;
  constexpr std::string_view kKernelFolders[]{"nnacl/kernels/micro/",   "nnacl/kernels/float/",
                                              "nnacl/kernels/float32/", "nnacl/kernels/int8/",
                                              "nnacl/kernels/blocked/", "nnacl/kernels/typed/"};
  Closure kernels({std::begin(kKernelFolders) + (is_micro ? 0 : 1), std::end(kKernelFolders)}, selection);
  std::vector<std::string> headers(program.headers.begin(), program.headers.end());
  headers.emplace_back("nnacl/standalone/run.h");
  const std::vector<std::string> first{"nnacl/standalone/libc.h", "nnacl/core/dtype.cc",
                                       is_micro ? "nnacl/simd/micro.h" : "nnacl/kernels/tier.h",
                                       "nnacl/kernels/table.cc"};
  for (const std::vector<std::string>* paths : {&first, &std::as_const(headers)}) {
    for (const std::string& path : *paths) kernels.Add(path);
  }
  selection.files.emplace("nnacl/standalone/prelude.h");
  for (const std::string& path : first) kernels.sources.erase(path);
  selection.units = first;
  selection.units.insert(selection.units.end() - 1, kernels.sources.begin(), kernels.sources.end());
  selection.units.insert(selection.units.end(), headers.begin(), headers.end());
  selection.microkernels = kernels.called;
  if (program.reference_operators.empty()) return selection;

  // The registries and the messages stay behind.
  constexpr std::string_view kOperatorFolders[]{"nnacl/core/attribute", "nnacl/core/call", "nnacl/core/strided",
                                                "nnacl/core/tensor", "nnacl/ops/"};
  Closure operators(kOperatorFolders, selection);
  for (const char* path : {"nnacl/standalone/operators.h", "nnacl/standalone/reference.h"}) {
    operators.Add(path);
    selection.units.emplace_back(path);
  }
  for (const PrimType type : program.reference_operators) operators.Add(SourceOf(type));
  selection.units.insert(selection.units.end(), operators.sources.begin(), operators.sources.end());
  return selection;
}

std::string PathInFolder(std::string_view path) { return StrCat(path, path.ends_with(".cc") ? ".inc" : ""); }

std::string TextInFolder(std::string_view path) {
  std::string text;
  for (const std::string_view line : LinesOf(TextOf(path))) {
    const std::filesystem::path header = IncludedBy(line, '"');
    text += header.empty()
                ? std::string(line)
                : StrCat("#include \"",
                         header.lexically_relative(std::filesystem::path(path).parent_path()).generic_string(), "\"");
    text += '\n';
  }
  return text;
}

std::string TableOf(const std::set<std::string>& microkernels) {
  std::string text = "// The microkernels that this model needs.\n";
  for (const std::string_view line : LinesOf(TextOf(kTable))) {
    if (line.starts_with('#') || microkernels.contains(std::string(RowOf(line)))) text.append(line) += '\n';
  }
  return text;
}

}  // namespace linnet::standalone
