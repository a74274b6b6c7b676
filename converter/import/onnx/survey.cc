// Finds, before anything is imported, all that stands in the way.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/library.h"

namespace linnet::converter {
namespace {

// Of bodies and function calls together. It bounds the importer's recursion.
constexpr int kMaxDepth = 64;

std::string Counted(size_t count, std::string_view noun) { return StrCat(count, " ", noun, count == 1 ? "" : "s"); }

class Surveyor {
 public:
  struct Extent {
    int64_t nodes = 0;
    int depth = 0;
  };

  Surveyor(const Library& library, Scheduler& scheduler) : library_(library), scheduler_(scheduler) {}

  Extent Visit(const Schedule& schedule, const onnx::FunctionProto* function, int depth) {
    if (const auto found = extents_.find(&schedule); found != extents_.end()) return found->second;
    CheckDepth(depth);
    Extent extent{std::ssize(schedule.nodes)};
    const auto include = [&](const Schedule& inner, const onnx::FunctionProto* within) {
      const Extent part = Visit(inner, within, depth + 1);
      extent = {extent.nodes + part.nodes, std::max(extent.depth, part.depth + 1)};
      CheckDepth(extent.depth);
      CheckSize(extent.nodes);
    };
    CheckSize(extent.nodes);
    for (const onnx::NodeProto* node : schedule.nodes) {
      if (const onnx::FunctionProto* called = library_.FindFunction(*node)) {
        include(scheduler_.Of(*called), called);
      } else {
        Look(*node, function);
      }
      for (const onnx::AttributeProto& attribute : node->attribute()) {
        if (attribute.has_g()) include(scheduler_.Of(attribute.g()), function);
      }
    }
    return extents_[&schedule] = extent;
  }

  void FailIfAnyIsMissing() const {
    if (missing_.empty()) return;
    size_t name_width = 0, place_width = 0;
    for (const auto& [name, entry] : missing_) {
      name_width = std::max(name_width, name.size());
      place_width = std::max(place_width, entry.place().size());
    }
    const auto padded = [](const std::string& text, size_t width) {
      return text + std::string(width + 3 - text.size(), ' ');
    };
    std::string list;
    for (const auto& [name, entry] : missing_) {
      list += StrCat("\n  ", padded(name, name_width), padded(entry.place(), place_width), entry.advice);
    }
    Unsupported("it uses ", Counted(missing_.size(), "operator"), " that Linnet cannot convert", list);
  }

 private:
  struct Missing {
    std::string place() const { return StrCat(Counted(count, "node"), count == 1 ? ", " : ", first ", Quoted(first)); }

    std::string first;
    const char* advice;
    size_t count = 0;
  };

  static void CheckDepth(int depth) {
    if (depth > kMaxDepth) Fail("its functions call themselves, or nest more than ", kMaxDepth, " deep");
  }
  static void CheckSize(int64_t nodes) {
    if (nodes > kMaxSourceNodes)
      Unsupported("it has more than ", kMaxSourceNodes, " nodes once its functions are inlined");
  }

  void Look(const onnx::NodeProto& node, const onnx::FunctionProto* function) {
    const std::string_view domain = DomainOf(node);
    const int opset = library_.Opset(domain, function);
    const Importer* importer = library_.ImporterOf(node);
    if (importer && importer->supported()) return;
    const std::string quoted =
        Quoted(domain.empty() ? StrCat(node.op_type(), " (", opset, ")") : StrCat(domain, ".", node.op_type()));
    const std::string name = quoted.substr(1, quoted.size() - 2);
    const char* advice =
        importer ? importer->note
                 : "keep it as a custom operator with --custom-ops, or cut it off with --inputs or --outputs";
    ++missing_.try_emplace(name, Missing{SourceOf(node).name, advice}).first->second.count;
  }

  const Library& library_;
  Scheduler& scheduler_;
  std::unordered_map<const Schedule*, Extent> extents_;
  std::map<std::string, Missing> missing_;
};

}  // namespace

int64_t Survey(const Schedule& main, const Library& library, Scheduler& scheduler) {
  Surveyor surveyor(library, scheduler);
  const int64_t nodes = surveyor.Visit(main, nullptr, 0).nodes;
  surveyor.FailIfAnyIsMissing();
  return nodes;
}

}  // namespace linnet::converter
