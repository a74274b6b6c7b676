// Operators that run the graphs in their attributes.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/sequence.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

Values ImportIf(OnnxNode& node) {
  // A constant condition leaves one of them unread.
  node.Ignore("then_branch");
  node.Ignore("else_branch");
  return If(
      node.input(0), [&] { return node.Body("then_branch"); }, [&] { return node.Body("else_branch"); });
}

Values From(const Values& values, size_t first) {
  return {values.begin() + static_cast<int64_t>(std::min(first, values.size())), values.end()};
}

Values ImportLoop(OnnxNode& node) {
  const Value trips = node.optional_input(0);
  // With neither, only the body's condition can end the loop.
  const Value condition = trips || node.optional_input(1) ? node.optional_input(1) : Scalar(DataType_Bool, 1);
  const Values carried = From(node.inputs(), 2);
  // A value may enter as an optional, and come back as what it holds.
  std::vector<bool> is_unwrapped(carried.size());
  Values results = Loop(trips, condition, carried, [&](const Values& arguments) {
    Values outputs = node.Body("body", arguments);
    for (size_t i = 0; i < carried.size() && i + 1 < outputs.size(); ++i) {
      is_unwrapped[i] = IsOptional(carried[i]) && !IsOptional(outputs[i + 1]);
      if (is_unwrapped[i]) outputs[i + 1] = MakeOptional(outputs[i + 1]);
    }
    return outputs;
  });
  for (size_t i = 0; i < carried.size(); ++i) {
    if (is_unwrapped[i]) results[i] = ElementAt(results[i], 0);
  }
  return results;
}

// A list with an entry for each scanned input or output, which are all 0 by default.
Integers ScanOption(OnnxNode& node, const char* name, size_t count) {
  Integers values = node.Ints(name);
  if (!values.empty() && values.size() != count) Fail(name, " has ", values.size(), " values, but needs ", count);
  values.resize(count);
  return values;
}

struct Scan {
  Scan(OnnxNode& node, Values inputs) : node(node), states(std::move(inputs)) {
    const int64_t count = node.Int("num_scan_inputs");
    if (count < 1 || count > std::ssize(states)) Fail("num_scan_inputs is ", count, " for ", states.size(), " inputs");
    scanned = From(states, states.size() - count);
    states.resize(states.size() - count);
    backwards = ScanOption(node, node.opset() < 9 ? "directions" : "scan_input_directions", count);
    axes = ScanOption(node, "scan_input_axes", count);
  }

  Value CommonLength() const {
    Value length = OnlyElement(SizeOf(scanned[0], axes[0]));
    for (size_t i = 1; i < scanned.size(); ++i) {
      Require(Equal(OnlyElement(SizeOf(scanned[i], axes[i])), length), "the scanned inputs differ in length");
    }
    return length;
  }

  // The final states, then each stream of results along a new first axis.
  Values Run(const Value& length) const {
    return Loop(length, {}, states, [&](const Values& arguments) {
      Values inputs = From(arguments, 2);
      for (size_t i = 0; i < scanned.size(); ++i) {
        inputs.push_back(Gather(scanned[i], backwards[i] != 0 ? length - 1 - arguments[0] : arguments[0], axes[i]));
      }
      Values outputs = node.Body("body", inputs);
      outputs.insert(outputs.begin(), arguments[1]);
      return outputs;
    });
  }

  OnnxNode& node;
  Values states, scanned;
  Integers axes, backwards;
};

// In opset 8 every operand has a batch axis, and each sequence may have a length of its own.
Values ImportBatchedScan(OnnxNode& node) {
  const Scan batched(node, From(node.inputs(), 1));
  const Value lengths = node.optional_input(0);
  return Loop(batched.CommonLength(), {}, {}, [&](const Values& arguments) {
    Scan scan = batched;
    for (Value& state : scan.states) state = Gather(state, arguments[0]);
    for (Value& input : scan.scanned) input = Gather(input, arguments[0]);
    const Value room = scan.CommonLength(), length = lengths ? Gather(lengths, arguments[0]) : room;
    Values outputs = scan.Run(length);
    for (size_t i = scan.states.size(); lengths && i < outputs.size(); ++i) {
      const auto zeros = [&](int fewer) { return Expand(Zero(DataType_Int64), {RankOf(outputs[i]) - fewer}); };
      outputs[i] = Pad(outputs[i], {zeros(0), room - length, zeros(1)});
    }
    outputs.insert(outputs.begin(), arguments[1]);
    return outputs;
  });
}

Values ImportScan(OnnxNode& node) {
  if (node.opset() < 9) return ImportBatchedScan(node);
  const Scan scan(node, node.inputs());
  Values outputs = scan.Run(scan.CommonLength());
  const std::span streams = std::span(outputs).subspan(scan.states.size());
  const Integers axes = ScanOption(node, "scan_output_axes", streams.size());
  const Integers backwards = ScanOption(node, "scan_output_directions", streams.size());
  for (size_t i = 0; i < streams.size(); ++i) {
    streams[i] = MoveAxis(backwards[i] != 0 ? Reversed(streams[i]) : streams[i], 0, axes[i]);
  }
  return outputs;
}

const Importers kControlFlowImporters{"",
                                      {
                                          {"If", ImportIf},
                                          {"Loop", ImportLoop},
                                          {"Scan", ImportScan},
                                      }};

}  // namespace
}  // namespace linnet::converter
