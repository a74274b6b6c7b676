// Operators that run subgraphs.
#include "converter/import/common/functions.h"
#include "converter/import/tflite/node.h"
#include "converter/import/tflite/scope.h"

namespace linnet::converter::tflite {
namespace {

// What `choose` gives, when it gets a function that builds each of the node's bodies. The variables that they change
// are results of the choice too.
Values Branch(const TfNode& node, const std::function<Values(const std::function<Values(int64_t)>&)>& choose) {
  Program& program = node.scope().program();
  const Indices bodies = node.file().BodiesOf(node.op());
  const Values arguments = node.inputs(1), before = program.State();
  if (bodies.empty()) Fail("it names no subgraph");
  const bool passes_state = program.MayAssign(bodies);
  Values results = choose([&](int64_t which) {
    program.SetState(before);
    Values own = program.Call(bodies[which], arguments);
    if (own.size() != node.output_count())
      Fail("a branch has ", own.size(), " outputs, and the node ", node.output_count());
    if (passes_state) std::ranges::copy(program.State(), std::back_inserter(own));
    return own;
  });
  program.SetState(passes_state ? std::span(results).subspan(node.output_count()) : std::span(before));
  results.resize(node.output_count());
  return results;
}

Values ImportIf(const TfNode& node) {
  return Branch(node, [&](const auto& body) { return Choose(OnlyElement(node.input(0), DataType_Bool), 2, body); });
}

// An index out of range takes the last branch.
Values ImportCase(const TfNode& node) {
  const Value index = OnlyElement(node.input(0));
  const int64_t last = std::ssize(node.file().BodiesOf(node.op())) - 1;
  return Branch(
      node, [&](const auto& body) { return Choose(Select(Less(index, 0), last, Min(index, last)), last + 1, body); });
}

// The loop carries the variables, and the arguments that the body does not just hand on.
Values ImportWhile(const TfNode& node) {
  Program& program = node.scope().program();
  const auto& options = node.options<format::While>();
  const format::Subgraph& body = node.file().subgraph(options.body());
  const Indices inputs = node.file().Read(body.inputs()), outputs = node.file().Read(body.outputs());
  Values arguments = node.inputs();
  if (inputs.size() != arguments.size() || outputs.size() != arguments.size())
    Fail("its body does not take and give all its inputs");
  std::vector<size_t> changing;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != outputs[i]) changing.push_back(i);
  }
  const auto evaluate_condition = [&](const Values& now) {
    const Values verdict = program.Call(options.condition(), now);
    if (verdict.size() != 1) Fail("its condition has ", verdict.size(), " outputs");
    return OnlyElement(verdict[0], DataType_Bool);
  };
  const auto carried = [&](const Values& now) {
    Values values;
    for (const size_t i : changing) values.push_back(now[i]);
    std::ranges::copy(program.State(), std::back_inserter(values));
    return values;
  };
  const auto take = [&](std::span<const Value> values) {
    for (size_t i = 0; i < changing.size(); ++i) arguments[changing[i]] = values[i];
    program.SetState(values.subspan(changing.size()));
  };
  const Value starts = evaluate_condition(arguments);
  take(Loop({}, starts, carried(arguments), [&](const Values& given) {
    take(std::span(given).subspan(2));
    const Values next = program.Call(options.body(), arguments);
    Values results{evaluate_condition(next)};
    std::ranges::copy(carried(next), std::back_inserter(results));
    return results;
  }));
  return arguments;
}

Values ImportComposite(const TfNode& node) {
  return node.scope().program().Call(node.options<format::Composite>().body(), node.inputs());
}

const Importers kControlImporters{
    {118, "IF", ImportIf, Form::kStored},
    {209, "STABLEHLO_CASE", ImportCase, Form::kStored},
    {206, "STABLEHLO_COMPOSITE", ImportComposite, Form::kStored, "By its decomposition."},
    {119, "WHILE", ImportWhile, Form::kStored},
};

}  // namespace
}  // namespace linnet::converter::tflite
