// Operators that run the graphs in their attributes.
#include "converter/onnx/operands.h"

namespace linnet::converter {
namespace {

Values ImportIf(OnnxNode& node) {
  // A constant condition leaves one of them unread.
  node.Ignore("then_branch");
  node.Ignore("else_branch");
  return If(
      node.input(0), [&] { return node.Body("then_branch"); }, [&] { return node.Body("else_branch"); });
}

const Importers kImporters{"", {{"If", ImportIf}}};

}  // namespace
}  // namespace linnet::converter
