#include "cli/run_inputs.h"

#include "cli/assignments.h"
#include "cli/npy.h"
#include "common/made_up.h"

namespace linnet::tools {
namespace {

// One number fills the declared shape. Several fill it in order, or else make a vector.
Array FromNumbers(const std::string& text, const linnet_value_info& input) {
  const std::optional<Array> numbers = ParseNumbers(text);
  if (!numbers) FailUsage("--input-value: ", Quoted(text), " is not a list of numbers between commas");
  const TensorView given = numbers->view();
  const size_t count = numbers->count();
  Shape shape = input.rank < 0 ? Shape(given.dims().begin(), given.dims().end()) : ChooseShape(input, std::nullopt);
  if (count != 1 && count != CountOf(shape)) {
    shape.assign(std::max(input.rank, 1), 1);
    shape.back() = count;
  }
  Array array(IsNumeric(input.dtype) ? input.dtype : given.dtype, shape);
  for (size_t i = 0; i < array.count(); ++i) {
    if (given.dtype == LINNET_INT64) {
      array.SetInteger(i, given.values<int64_t>()[i % count]);
    } else {
      array.SetReal(i, RealAt(given, i % count));
    }
    if (IsInteger(array.dtype()) && RealAt(array.view(), i) != RealAt(given, i % count)) {
      Fail("input ", Quoted(input.name), " has type ", TypeText(input), ", which cannot hold ", Quoted(text));
    }
  }
  return array;
}

// A model's only input needs no name.
std::map<std::string, std::string> FilesByName(const Words& words, const Model& model) {
  if (model.input_count() == 1 && words.size() == 1 && words[0].find('=') == std::string::npos)
    return {{model.input(0).name, words[0]}};
  return ParseAssignments(words, "--input");
}

}  // namespace

RunInputs ReadInputs(const Model& model, const RunArguments& arguments) {
  const auto files = FilesByName(arguments.inputs, model);
  const auto values = ParseAssignments(arguments.input_values, "--input-value");
  for (const auto& [name, path] : files) Check(model.FindInput(name));
  for (const auto& [name, text] : values) {
    Check(model.FindInput(name));
    if (files.contains(name)) FailUsage("input ", Quoted(name), " is given twice");
  }
  RunInputs inputs;
  for (size_t i = 0; i < model.input_count(); ++i) {
    const linnet_value_info& input = model.input(i);
    const bool given = files.contains(input.name) || values.contains(input.name);
    if (input.container_count > 0) {
      if (given || input.containers[0] == LINNET_CONTAINER_LIST) {
        Fail("input ", Quoted(input.name), " has type ", TypeText(input),
             ", which only the Python and C APIs can give");
      }
      inputs.arrays.emplace_back(LINNET_LIST, Shape{0});
    } else if (!given) {
      Fail("input ", Quoted(input.name), ", ", TypeText(input), " ", ShapeText(input), ", is missing; add --input ",
           Visible(input.name), "=FILE.npy");
    } else if (values.contains(input.name)) {
      inputs.arrays.push_back(FromNumbers(values.at(input.name), input));
    } else {
      const InputFile file(files.at(input.name));
      inputs.has_image = inputs.has_image || IsImage(file);
      inputs.arrays.push_back(IsImage(file) ? ReadImage(file, input, arguments.image) : ReadNpy(file, input.dtype));
    }
  }
  return inputs;
}

}  // namespace linnet::tools
