// The builder's If and Loop.
#include "nnacl/ops/control/control_flow.h"

#include <map>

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

// What building a loop has shown. A body is built again until its types settle, and so are the loops within it. If
// those started afresh each time, the work would double with each level.
struct LoopFacts {
  struct Carried {
    // The body returns it as it got it, and so can read it from outside. TensorFlow carries its weights, which would
    // otherwise be copied on each trip, and never be packed.
    bool is_invariant = false;
    bool was_invariant = false;
    // The widest type so far. Only where it varies is of use, since each build has symbols of its own.
    std::optional<Type> type;
  };

  // A loop in the body is known by its source node, and by how many loops of that name the same build made before it.
  LoopFacts& NextInner(const Origin& origin) {
    const std::string name = origin.sources.empty() ? "" : origin.sources[0]->name;
    std::unique_ptr<LoopFacts>& facts = inner[{name, inner_counts[name]++}];
    if (!facts) facts = std::make_unique<LoopFacts>();
    return *facts;
  }

  void ForgetTypes() {
    for (Carried& value : carried) value.type.reset();
    for (const auto& entry : inner) entry.second->ForgetTypes();
  }

  std::vector<Carried> carried;
  std::map<std::pair<std::string, int>, std::unique_ptr<LoopFacts>> inner;
  std::map<std::string, int> inner_counts;
};

// Of the innermost loop that this thread is building.
thread_local LoopFacts* enclosing_loop = nullptr;

// The type that a carried value starts with: that of its first value, but varying wherever it has been seen to.
Type CarriedType(const Value& initial, const std::optional<Type>& seen) {
  Type type = initial.type();
  if (type.dtype == DataType_Handle) type.shape = Sizes{Varying()};
  if (!seen || seen->dtype != type.dtype) return type;
  Type pattern = *seen;
  if (pattern.shape && type.shape) {
    // The first value has another rank now, so what was seen says nothing.
    if (pattern.shape->size() != type.shape->size()) return type;
    std::ranges::transform(*pattern.shape, *type.shape, pattern.shape->begin(),
                           [](const Dim& before, const Dim& now) { return before == Varying() ? before : now; });
  }
  return Join(type, pattern);
}

class LoopBuilder {
 public:
  LoopBuilder(const Values& initial, const std::function<Values(const Values&)>& build)
      : initial_(initial),
        build_(build),
        outer_(enclosing_loop),
        facts_(outer_ ? outer_->NextInner(Cursor::Current().origin) : own_facts_) {
    facts_.carried.resize(initial.size());
    enclosing_loop = &facts_;
  }
  LoopBuilder(const LoopBuilder&) = delete;
  LoopBuilder& operator=(const LoopBuilder&) = delete;
  ~LoopBuilder() { enclosing_loop = outer_; }

  // `inputs` are the trip count and the condition.
  Values Build(Values inputs) {
    while (!TryBody()) body_.reset();
    Values body_outputs{returned_[0]}, results = initial_;
    std::vector<size_t> changing;
    for (size_t i = 0; i < initial_.size(); ++i) {
      if (facts_.carried[i].is_invariant) continue;
      changing.push_back(i);
      inputs.push_back(initial_[i]);
      body_outputs.push_back(returned_[1 + i]);
    }
    const std::span slices = std::span(returned_).subspan(1 + initial_.size());
    body_outputs.insert(body_outputs.end(), slices.begin(), slices.end());
    // It may be there for an effect alone, and a node needs an output.
    const bool has_no_output = body_outputs.size() == 1;
    if (has_no_output) {
      const Cursor cursor(body_->result(), Cursor::Current().origin);
      inputs.push_back(Scalar(DataType_Bool, 0));
      body_outputs.push_back(Not(body_->inputs.emplace_back(inputs.back().type())));
    }
    body_->SetOutputs(body_outputs);

    Node& node = Cursor::Current().Insert(PrimType_Loop, inputs, {{nnacl::kCarriedCount, std::ssize(inputs) - 2}});
    if (has_no_output) node.AddOutput(Value(inputs.back().type()));
    for (const size_t i : changing) node.AddOutput(results[i] = Value(types_[i]));
    for (const Value& slice : slices) node.AddOutput(results.emplace_back(Stacked(slice.type())));
    node.bodies.push_back(std::move(body_));
    return results;
  }

 private:
  // Builds the body on the facts so far. False if it shows new ones.
  bool TryBody() {
    facts_.inner_counts.clear();
    Values inputs{Value(Type{DataType_Int64, Sizes{}}), Value(Type{DataType_Bool, Sizes{}})}, arguments = inputs;
    types_.clear();
    for (size_t i = 0; i < initial_.size(); ++i) {
      types_.push_back(CarriedType(initial_[i], facts_.carried[i].type));
      arguments.push_back(facts_.carried[i].is_invariant ? initial_[i] : inputs.emplace_back(types_[i]));
    }
    body_ = BuildBody(inputs, [&] {
      returned_ = build_(arguments);
      if (returned_.size() <= initial_.size())
        Fail("its body has ", returned_.size(), " outputs for ", initial_.size(), " carried values");
      returned_[0] = AsScalar(returned_[0], DataType_Bool, "the body's condition");
      return Values();
    });
    return IsSettled(std::span(arguments).subspan(2));
  }

  // Each value becomes invariant at most once, and types only widen in between, so the builds are few.
  bool IsSettled(std::span<const Value> arguments) {
    bool is_settled = true, has_new_invariant = false;
    for (size_t i = 0; i < initial_.size(); ++i) {
      LoopFacts::Carried& facts = facts_.carried[i];
      const bool is_handed_on = returned_[1 + i] == arguments[i];
      if (facts.is_invariant) {
        facts.is_invariant = is_handed_on;
        is_settled = is_settled && is_handed_on;
      } else if (is_handed_on && !facts.was_invariant) {
        facts.is_invariant = facts.was_invariant = has_new_invariant = true;
      } else {
        facts.type = Join(types_[i], returned_[1 + i].type());
        is_settled = is_settled && facts.type == types_[i];
      }
    }
    // It may be a constant, which can settle shapes that seemed to vary.
    if (has_new_invariant) facts_.ForgetTypes();
    return is_settled && !has_new_invariant;
  }

  const Values& initial_;
  const std::function<Values(const Values&)>& build_;
  LoopFacts* outer_;
  LoopFacts own_facts_;
  LoopFacts& facts_;
  // Of the latest build.
  std::vector<Type> types_;
  std::unique_ptr<Graph> body_;
  Values returned_;
};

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
  return LoopBuilder(carried, body).Build(std::move(inputs));
}

}  // namespace linnet::converter
