// The builder's If and Loop.
#include "nnacl/ops/control/control_flow.h"

#include "converter/ir/builder.h"
#include "converter/ir/graph.h"
#include "nnacl/ops/control/effects.h"

namespace linnet::converter {
namespace {

std::unique_ptr<Graph> BuildBody(const Values& inputs, const std::function<Values()>& build) {
  auto body = std::make_unique<Graph>();
  body->inputs = inputs;
  const Cursor cursor(body->result(), Cursor::Current().origin);
  body->SetOutputs(build());
  return body;
}

// Exporters leave branches that only other shapes would take. Such a branch may be invalid for the shapes at hand.
struct Branch {
  explicit Branch(const std::function<Values()>& build) {
    try {
      body = BuildBody({}, build);
    } catch (const Failure& failure) {
      if (failure.code != Code::kInvalidModel) throw;
      problem = failure;
    }
  }

  std::unique_ptr<Graph> body;
  Failure problem{Code::kOk, ""};
};

// Goes on with the one valid branch, and fails any run that takes the other.
Values Insist(const Value& is_taken, Graph& valid, const Failure& problem) {
  Emit(PrimType_Assert, {is_taken},
       {{nnacl::kMessage, "the branch that these inputs take is invalid: " + problem.message}});
  Graph::Splice(Cursor::Current().next, valid);
  return valid.outputs();
}

Value AsScalar(const Value& value, DataType dtype, const char* role) {
  if (value.dtype() != dtype) Fail(role, " is ", nnacl::NameOf(value.dtype()), ", not ", nnacl::NameOf(dtype));
  return value.has_rank() && value.rank() == 0 ? value : Reshape(value, Integers{});
}

Type Stacked(Type slice) {
  if (slice.shape) {
    std::ranges::replace_if(*slice.shape, std::not_fn(&Dim::is_static), Varying());
    slice.shape->insert(slice.shape->begin(), Varying());
    if (slice.shape->size() > nnacl::kMaxRank) Unsupported("a stacked output would have more than 8 axes");
  }
  return slice;
}

// Builds the body on the guess that the carried values keep `types`, and widens them to what it returns.
std::unique_ptr<Graph> BuildLoopBody(std::vector<Type>& types, const std::function<Values(const Values&)>& build) {
  Values inputs{Value(Type{DataType_Int64, Sizes{}}), Value(Type{DataType_Bool, Sizes{}})};
  for (const Type& type : types) inputs.emplace_back(type);
  auto body = BuildBody(inputs, [&] {
    Values outputs = build(inputs);
    if (outputs.size() <= types.size())
      Fail("its body has ", outputs.size(), " outputs for ", types.size(), " carried values");
    outputs[0] = AsScalar(outputs[0], DataType_Bool, "the body's condition");
    return outputs;
  });
  for (size_t i = 0; i < types.size(); ++i) types[i] = Join(types[i], body->outputs()[i + 1].type());
  return body;
}

// The indices of the carried values that a body does not just hand on.
std::vector<size_t> ChangedBy(const Graph& body) {
  std::vector<size_t> changed;
  for (size_t i = 0; i + 2 < body.inputs.size(); ++i) {
    if (body.outputs()[i + 1] != body.inputs[i + 2]) changed.push_back(i);
  }
  return changed;
}

// A loop that carries only the `changed` values, and reads the others from outside. TensorFlow carries its weights,
// which would otherwise be copied on each trip, and never be packed.
Values LoopOver(const std::vector<size_t>& changed, const Value& trips, const Value& condition, const Values& all,
                const std::function<Values(const Values&)>& body) {
  // These two map a list with `lead` values before its carried ones, and any number after them.
  const auto narrowed = [&](const Values& wide, int lead) {
    Values narrow(wide.begin(), wide.begin() + lead);
    for (const size_t i : changed) narrow.push_back(wide[lead + i]);
    narrow.insert(narrow.end(), wide.begin() + lead + std::ssize(all), wide.end());
    return narrow;
  };
  const auto widened = [&](const Values& narrow, int lead) {
    Values wide(narrow.begin(), narrow.begin() + lead);
    wide.insert(wide.end(), all.begin(), all.end());
    for (size_t i = 0; i < changed.size(); ++i) wide[lead + changed[i]] = narrow[lead + i];
    wide.insert(wide.end(), narrow.begin() + lead + std::ssize(changed), narrow.end());
    return wide;
  };
  const auto narrow_body = [&](const Values& arguments) { return narrowed(body(widened(arguments, 2)), 1); };
  return widened(Loop(trips, condition, narrowed(all, 0), narrow_body), 0);
}

}  // namespace

Values If(const Value& condition, const std::function<Values()>& then_branch,
          const std::function<Values()>& else_branch) {
  const Value test = AsScalar(condition, DataType_Bool, "the condition");
  if (const std::optional<double> known = test.scalar()) return *known != 0 ? then_branch() : else_branch();

  Branch yes(then_branch), no(else_branch);
  if (!yes.body && !no.body) throw Failure(yes.problem);
  if (!yes.body) return Insist(Not(test), *no.body, yes.problem);
  if (!no.body) return Insist(test, *yes.body, no.problem);

  const Values &first = yes.body->outputs(), &second = no.body->outputs();
  if (first.size() != second.size()) Fail("its branches have ", first.size(), " and ", second.size(), " outputs");
  Node& node = Cursor::Current().Insert(PrimType_If, {test}, {});
  for (size_t i = 0; i < first.size(); ++i) node.AddOutput(Value(Join(first[i].type(), second[i].type())));
  Values results = node.outputs;
  node.bodies.push_back(std::move(yes.body));
  node.bodies.push_back(std::move(no.body));
  // It may be there for an effect alone, and a node needs an output.
  if (results.empty()) {
    for (const auto& body : node.bodies) body->SetOutputs({test});
    node.AddOutput(Value(test.type()));
  }
  return results;
}

Values KeepBranch(Node& node, size_t branch, const Failure& problem) {
  Values outputs = Insist(branch == 0 ? node.input(0) : Not(node.input(0)), *node.bodies[branch], problem);
  node.Erase();
  return outputs;
}

Values Loop(const Value& trips, const Value& condition, const Values& carried,
            const std::function<Values(const Values&)>& body) {
  Values inputs{trips ? AsScalar(trips, DataType_Int64, "the trip count") : Value(),
                condition ? AsScalar(condition, DataType_Bool, "the condition") : Value()};
  std::vector<Type> types, guess;
  for (const Value& initial : carried) {
    inputs.push_back(initial);
    types.push_back(initial.type());
    if (initial.dtype() == DataType_Handle) types.back().shape = Sizes{Varying()};
  }
  std::unique_ptr<Graph> built;
  do {
    guess = types;
    built = BuildLoopBody(types, body);
  } while (types != guess);
  if (const std::vector<size_t> changed = ChangedBy(*built); changed.size() < carried.size()) {
    built.reset();
    return LoopOver(changed, trips, condition, carried, body);
  }
  // It may be there for an effect alone, and a node needs an output.
  if (built->outputs().size() == 1) {
    built.reset();
    Loop(trips, condition, {Scalar(DataType_Bool, 0)}, [&](const Values& arguments) -> Values {
      return {body({arguments[0], arguments[1]}).at(0), Not(arguments[2])};
    });
    return {};
  }

  Node& node = Cursor::Current().Insert(PrimType_Loop, inputs, {{nnacl::kCarriedCount, std::ssize(carried)}});
  for (const Type& type : types) node.AddOutput(Value(type));
  for (const Value& slice : std::span(built->outputs()).subspan(1 + carried.size())) {
    node.AddOutput(Value(Stacked(slice.type())));
  }
  node.bodies.push_back(std::move(built));
  return node.outputs;
}

}  // namespace linnet::converter
