// Finds, before anything is imported, all that stands in the way.
#include "converter/import/common/survey.h"

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/library.h"

namespace linnet::converter {
namespace {

// Of bodies and function calls together. It bounds the importer's recursion.
constexpr int kMaxDepth = 64;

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

  const MissingOperators& missing() const { return missing_; }

 private:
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
    const std::string name =
        domain.empty() ? StrCat(node.op_type(), " (", opset, ")") : StrCat(domain, ".", node.op_type());
    const char* advice =
        importer ? importer->note
                 : "keep it as a custom operator with --custom-ops, or cut it off with --inputs or --outputs";
    missing_.Add(name, SourceOf(node).name, advice);
  }

  const Library& library_;
  Scheduler& scheduler_;
  std::unordered_map<const Schedule*, Extent> extents_;
  MissingOperators missing_;
};

}  // namespace

int64_t Survey(const Schedule& main, const Library& library, Scheduler& scheduler) {
  Surveyor surveyor(library, scheduler);
  const int64_t nodes = surveyor.Visit(main, nullptr, 0).nodes;
  surveyor.missing().FailIfAny();
  return nodes;
}

}  // namespace linnet::converter
