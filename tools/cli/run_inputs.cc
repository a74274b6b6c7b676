#include "cli/run_inputs.h"

#include <filesystem>

#include "cli/assignments.h"
#include "cli/npy.h"
#include "common/made_up.h"

namespace linnet::tools {
namespace {

// One number fills the declared shape. Several fill it in order, or else make a vector.
Array FromNumbers(const std::string& text, const linnet_value_info& input) {
  const std::optional<Array> numbers = ParseNumbers(text);
  if (!numbers || numbers->count() == 0)
    FailUsage("--input-value: ", Quoted(text), " is not a list of numbers between commas");
  const TensorView given = numbers->view();
  const size_t count = numbers->count();
  Shape shape = input.rank < 0 ? Shape(given.dims().begin(), given.dims().end()) : ChooseShape(input, std::nullopt);
  if (count != 1 && count != CountOf(shape)) {
    shape.assign(std::max(input.rank, 1), 1);
    shape.back() = count;
  }
  if (!IsNumeric(input.dtype)) FailToHold(input, "numbers", "; give a .npy file");
  return ConvertFor(input, given, std::move(shape), "--input-value");
}

// Names and paths may both hold a '=', so the model's names say where one ends. Its only input needs no name.
std::pair<std::string, std::string> SplitAtName(const std::string& word, const Model& model, std::string_view flag) {
  std::optional<std::string> longest;
  for (size_t i = 0; i < model.input_count() + model.default_count(); ++i) {
    const std::string name = model.input(i).name;
    if (word.starts_with(name + "=") && (!longest || name.size() > longest->size())) longest = name;
  }
  const auto exists = [](const std::string& path) {
    std::error_code absent;
    return std::filesystem::exists(path, absent);
  };
  const std::string rest = longest ? word.substr(longest->size() + 1) : "";
  if (flag == "--input" && model.input_count() == 1 &&
      (word.find('=') == std::string::npos || (exists(word) && !exists(rest)))) {
    return {model.input(0).name, word};
  }
  if (longest) return {*longest, rest};
  return *ParseAssignments({word}, flag).begin();
}

std::map<std::string, std::string> ByInputName(const Words& words, const Model& model, std::string_view flag) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const auto [name, value] = SplitAtName(word, model, flag);
    const auto [place, is_new] = values.emplace(model.input(Take(model.FindInput(name))).name, value);
    if (!is_new) FailUsage(flag, " names ", Quoted(place->first), " twice");
  }
  return values;
}

}  // namespace

RunInputs ReadInputs(const Model& model, const RunArguments& arguments, OverwriteGuard& guard) {
  const auto files = ByInputName(arguments.inputs, model, "--input");
  const auto values = ByInputName(arguments.input_values, model, "--input-value");
  for (const auto& [name, path] : files) guard.AddInput("the file of input " + Quoted(name), path);
  for (const auto& [name, text] : values) {
    if (files.contains(name)) FailUsage("input ", Quoted(name), " is given twice");
  }
  RunInputs inputs;
  for (size_t i = 0; i < model.input_count() + model.default_count(); ++i) {
    const linnet_value_info& input = model.input(i);
    const bool given = files.contains(input.name) || values.contains(input.name);
    if (!given && i >= model.input_count()) continue;
    if (input.container_count > 0) {
      if (given || input.containers[0] == LINNET_CONTAINER_LIST) {
        Fail("input ", Quoted(input.name), " has type ", TypeText(input),
             ", which only the Python and C APIs can give");
      }
      inputs.arrays.try_emplace(i, LINNET_LIST, Shape{0});
    } else if (!given) {
      Fail("input ", Quoted(input.name), ", ", TypeText(input), " ", ShapeText(input), ", is missing; add --input ",
           Visible(input.name), "=FILE.npy");
    } else if (values.contains(input.name)) {
      inputs.arrays.emplace(i, FromNumbers(values.at(input.name), input));
    } else {
      const InputFile file(files.at(input.name));
      inputs.has_image = inputs.has_image || IsImage(file);
      inputs.arrays.emplace(i, IsImage(file) ? ReadImage(file, input, arguments.image) : ReadNpy(file, input));
    }
  }
  return inputs;
}

}  // namespace linnet::tools
