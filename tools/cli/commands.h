// The subcommands of `linnet`. Each struct holds the arguments as typed; main.cc describes them.
#ifndef TOOLS_CLI_COMMANDS_H_
#define TOOLS_CLI_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

#include "base/overwrite_guard.h"
#include "cli/image.h"
#include "converter/converter.h"

namespace linnet::tools {

using Words = std::vector<std::string>;

struct ConvertArguments {
  std::string source;
  std::string target;
  Words input_shapes;
  Words input_values;
  Words check_inputs;
  Words state;
  // Holds the options that need no parsing.
  converter::Options options;
  converter::Training training;
  bool quiet = false;
};

struct QuantizeArguments {
  ConvertArguments convert;
  std::string mode = "int8";
  std::string calibration;
  int weight_bits = 8;
  std::optional<double> max_error;
  std::string report;
  ImageOptions image;
};

struct CompileArguments {
  // The target is a folder.
  ConvertArguments convert;
  std::string name = "model";
  // Other than the shapes of the inputs.
  bool has_conversion_options = false;
};

struct CompareArguments {
  std::string first;
  std::string second;
  std::string data;
  ImageOptions image;
  bool float16 = false;
  bool json = false;
};

struct RunArguments {
  std::string model;
  Words inputs;
  Words input_values;
  SessionOptions session;
  ImageOptions image;
  std::string output_dir;
  std::string dump_dir;
  Words dumps;
  // -1 leaves it to the inputs: five classes for an image, and none otherwise.
  int top = -1;
  std::string labels;
};

struct GenerateArguments {
  std::string model;
  std::optional<std::string> prompt, system;
  std::string audio;
  // By the generator's names.
  std::map<std::string, std::optional<double>> settings;
  Words stops;
  std::string language;
  bool timestamps = false, translate = false;
  SessionOptions session;
  bool quiet = false;
};

struct TrainArguments {
  std::string model;
  std::string data;
  std::string validation;
  std::string target;
  std::string checkpoint;
  bool resume = false;
  int64_t epochs = 1;
  std::optional<int64_t> epochs_done;
  int64_t batch_size = 32;
  // By the trainer's names.
  std::map<std::string, std::optional<double>> settings;
  SessionOptions session;
  bool quiet = false;
};

struct InspectArguments {
  std::string model;
  Words input_shapes;
  bool json = false;
  bool graphviz = false;
  bool no_run = false;
};

struct CropArguments {
  Words models;
  std::string target;
  bool float16 = false;
};

// `guard` knows the plug-ins.
void ConvertCommand(const ConvertArguments& arguments, OverwriteGuard& guard);
void QuantizeCommand(const QuantizeArguments& arguments);
void CompileCommand(const CompileArguments& arguments);
void CompareCommand(const CompareArguments& arguments);
void RunCommand(const RunArguments& arguments, OverwriteGuard& guard);
void GenerateCommand(const GenerateArguments& arguments);
void TrainCommand(const TrainArguments& arguments, OverwriteGuard& guard);
void InspectCommand(const InspectArguments& arguments);
void CropCommand(const CropArguments& arguments);
void OpsCommand(bool as_json);

// Comes before QuantizeCommand: names the result, and checks that it and the report replace nothing that they must not.
void PrepareOutputs(QuantizeArguments& arguments, OverwriteGuard& guard);

// The parts of ConvertCommand.
std::string TargetOf(const ConvertArguments& arguments);
// With `file`, that gets the bytes, and nothing is written.
converter::Report Convert(const ConvertArguments& arguments, std::string* file = nullptr);
void PrintOutcome(const ConvertArguments& arguments, const converter::Report& report);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_COMMANDS_H_
