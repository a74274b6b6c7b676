#include "benchmark_model/accuracy.h"

#include <cmath>
#include <cstdio>
#include <iterator>
#include <sstream>

#include "common/array.h"
#include "common/difference.h"
#include "common/files.h"

namespace linnet::tools {
namespace {

struct ExpectedOutput {
  std::string name;
  Shape shape;
  std::vector<double> values;
};

template <typename T>
T ReadNumber(std::istream& words, const InputFile& file, const std::string& output) {
  std::string word;
  if (!(words >> word)) Fail(file.name(), " ends within output ", Quoted(output));
  const std::optional<T> number = ParseNumber<T>(word);
  if (!number) {
    Fail(file.name(), " has ", Quoted(word), " for a number of output ", Quoted(output),
         "; each output is a line of its name, rank and sizes, then a line of values between spaces");
  }
  return *number;
}

std::vector<ExpectedOutput> ReadExpected(const InputFile& file) {
  std::istringstream words{std::string(file.text())};
  std::vector<ExpectedOutput> outputs;
  for (std::string name; words >> name;) {
    ExpectedOutput& output = outputs.emplace_back(ExpectedOutput{name});
    for (auto axes = ReadNumber<size_t>(words, file, name); axes > 0; --axes) {
      output.shape.push_back(ReadNumber<int64_t>(words, file, name));
    }
    for (size_t left = CountOf(output.shape); left > 0; --left) {
      output.values.push_back(ReadNumber<double>(words, file, name));
    }
  }
  if (outputs.empty()) Fail(file.name(), " holds no outputs");
  return outputs;
}

// The mean relative error of the elements that are not close. Where 0 is expected, the error is the absolute one.
double Bias(const TensorView& got, const std::vector<double>& expected) {
  double sum = 0;
  size_t count = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double value = RealAt(got, i);
    const double size = std::abs(expected[i]);
    const double error = std::abs(value - expected[i]);
    if (value == expected[i] || (std::isfinite(size) && error <= 1e-8 + 1e-5 * size)) continue;
    sum += size > 0 ? error / size : error;
    ++count;
  }
  return count > 0 ? sum / count : 0;
}

}  // namespace

void CheckAccuracy(const Session& session, const Flags& flags) {
  const InputFile file(flags.expected_file);
  const std::vector<ExpectedOutput> outputs = ReadExpected(file);
  double bias = 0;
  double cosine = 0;
  for (const auto& [name, shape, values] : outputs) {
    const TensorView got = Take(session.Output(name));
    if (!IsNumeric(got.dtype)) Fail("output ", Quoted(name), " holds no numbers to compare");
    if (Shape(got.dims().begin(), got.dims().end()) != shape) {
      Fail("output ", Quoted(name), " has shape ", ShapeText(got.dims()), ", but ", file.name(), " has ",
           ShapeText(shape));
    }
    const double percent = 100 * Bias(got, values);
    std::printf("Mean bias of node/tensor %s : %g%%\n", Visible(name).c_str(), percent);
    bias += percent / outputs.size();
    const TensorView expected(LINNET_FLOAT64, shape, values.data(), values.size() * sizeof(double));
    cosine += MeasureDifference(expected, got).cosine / outputs.size();
  }
  std::printf("Mean bias of all nodes/tensors: %g%%\n", bias);
  // The comparisons are written so that NaN fails.
  if (flags.cosine_threshold >= -1) {
    if (!std::isfinite(bias)) Fail("there is no cosine similarity, since an output differs by NaN or an infinity");
    std::printf("Cosine distance of all nodes/tensors: %.8f\n", cosine);
    if (!(cosine >= flags.cosine_threshold)) Fail("the cosine similarity is below --cosineDistanceThreshold");
  } else if (!(bias <= flags.accuracy_threshold)) {
    Fail(Printf("the mean bias of %g%% is above --accuracyThreshold, %g%%", bias, flags.accuracy_threshold));
  }
}

}  // namespace linnet::tools
