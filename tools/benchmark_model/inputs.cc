#include "benchmark_model/inputs.h"

#include <cmath>
#include <numeric>

#include "common/files.h"
#include "common/made_up.h"

namespace linnet::tools {
namespace {

struct Request {
  std::optional<Shape> shape;
  std::optional<ValueRange> range;
  std::string file;
};

// Reads "name<separator>rest" off the front of `text`. Names may hold any separator, as "input:0" does, so the model's
// own names say where one ends.
size_t TakeName(const Model& model, std::string_view& text, char separator) {
  std::string_view longest = text.substr(0, text.find(separator));
  for (size_t i = 0; i < model.input_count() + model.default_count(); ++i) {
    const std::string_view name = model.input(i).name;
    if (name.size() > longest.size() && text.starts_with(std::string(name) + separator)) longest = name;
  }
  text.remove_prefix(std::min(longest.size() + 1, text.size()));
  return Take(model.FindInput(std::string(longest)));
}

std::string_view TakeUpTo(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

void ReadShapes(const Model& model, const Flags& flags, std::vector<Request>& requests) {
  std::vector<size_t> indices;
  for (const std::string& name : Split(flags.input_names, ',')) indices.push_back(Take(model.FindInput(name)));
  if (indices.empty()) {
    indices.resize(model.input_count());
    std::iota(indices.begin(), indices.end(), 0);
  }
  const std::vector<std::string> shapes = Split(flags.input_shapes, ':');
  if (!shapes.empty() && shapes.size() != indices.size()) {
    FailUsage("there are ", shapes.size(), " shapes for ", indices.size(), " inputs; put a colon between shapes");
  }
  const char* flag = flags.mindspore ? "--inputShapes" : "--input_layer_shape";
  for (size_t i = 0; i < shapes.size(); ++i) requests[indices[i]].shape = ParseShape(shapes[i], flag);
}

void ReadRanges(const Model& model, std::string_view text, std::vector<Request>& requests) {
  while (!text.empty()) {
    Request& request = requests[TakeName(model, text, ',')];
    const std::optional<double> low = ParseNumber<double>(TakeUpTo(text, ','));
    const std::optional<double> high = ParseNumber<double>(TakeUpTo(text, ':'));
    if (!low || !high || *low > *high || !std::isfinite(*high - *low)) {
      FailUsage("--input_layer_value_range takes name,low,high for each input, as in a,1,2:b,0,254");
    }
    request.range = {*low, *high};
  }
}

void ReadFileNames(const Model& model, const Flags& flags, std::vector<Request>& requests) {
  const std::vector<std::string> files = Split(flags.input_files, ',');
  if (!files.empty() && files.size() != model.input_count()) {
    FailUsage("--inDataFile names ", files.size(), " files, but the model has ", model.input_count(), " inputs");
  }
  for (size_t i = 0; i < files.size(); ++i) requests[i].file = files[i];
  for (const std::string& entry : Split(flags.named_input_files, ',')) {
    std::string_view text = entry;
    Request& request = requests[TakeName(model, text, ':')];
    if (text.empty()) FailUsage("--input_layer_value_files takes name:path for each input, as in a:a.bin,b:b.bin");
    request.file = text;
  }
}

Array ReadRaw(const linnet_value_info& input, const Shape& shape, const InputFile& file) {
  if (input.container_count > 0 || !IsNumeric(input.dtype)) {
    Fail("input ", Quoted(input.name), " has type ", TypeText(input), ", which raw bytes cannot hold");
  }
  const size_t size = CountOf(shape) * linnet_dtype_size(input.dtype);
  if (file.bytes().size() != size) {
    Fail(file.name(), " has ", file.bytes().size(), " bytes, but input ", Quoted(input.name), " takes ", size, " as ",
         TypeText(input), " ", ShapeText(shape), "; the file holds raw elements, as NumPy's tofile writes them");
  }
  Array array(input.dtype, shape);
  std::copy(file.bytes().begin(), file.bytes().end(), array.bytes().begin());
  return array;
}

}  // namespace

std::map<size_t, Array> MakeInputs(const Model& model, const Flags& flags, OverwriteGuard& guard) {
  std::vector<Request> requests(model.input_count() + model.default_count());
  ReadShapes(model, flags, requests);
  ReadRanges(model, flags.input_ranges, requests);
  ReadFileNames(model, flags, requests);
  std::map<size_t, Array> inputs;
  for (size_t i = 0; i < requests.size(); ++i) {
    const auto& [given, range, file] = requests[i];
    if (i >= model.input_count() && !given && !range && file.empty()) continue;
    const linnet_value_info& input = model.input(i);
    guard.AddInput("the file of input " + Quoted(input.name), file);
    const Shape shape = ChooseShape(input, given);
    inputs.emplace(i, file.empty() ? MakeUp(input, shape, range) : ReadRaw(input, shape, InputFile(file)));
  }
  return inputs;
}

}  // namespace linnet::tools
