// The command line of `linnet`.
#include "cli/commands.h"
#include "cli/limits.h"
#include "common/command_line.h"
#include "schema/optimizers.h"

namespace linnet::tools {
namespace {

CLI::Option* AddNames(CLI::App& app, const char* flag, Words& names, const char* help) {
  return app.add_option(flag, names, help)->delimiter(',')->type_name("NAME");
}

CLI::Option* AddAssignments(CLI::App& app, const char* flag, Words& words, const char* form, const char* help) {
  return app.add_option(flag, words, help)->type_name(form);
}

void AddMemoryLimit(CLI::App& app, uint64_t& bytes) {
  const auto read = [&bytes](const std::string& text) { bytes = ParseSize(text, "--memory-limit"); };
  app.add_option_function<std::string>("--memory-limit", read, "For tensors, such as 2GB [half of the machine's]")
      ->type_name("SIZE");
}

void DeclareConversion(CLI::App& app, ConvertArguments& arguments) {
  converter::Options& options = arguments.options;
  app.add_option("model", arguments.source, "The .onnx, .tflite or .ms file, a publisher's folder, or a tokenizer.json")
      ->required();
  app.add_option("-o,--output", arguments.target, "The file to write; by default the model's name with .lnt");
  app.add_option("--signature", options.signature, "Which signature of a TFLite model")->type_name("NAME");
  app.add_option("--variant", options.variant, "Which graphs of a folder, such as q4")->type_name("NAME");
  AddAssignments(app, "--input-shape", arguments.input_shapes, "NAME=1,3,224,224", "Fix a shape; -1 keeps a size open");
  AddAssignments(app, "--input-value", arguments.input_values, "NAME=VALUE",
                 "Make an input a constant: numbers between commas, or a .npy file");
  AddNames(app, "--inputs", options.inputs, "Cut the model so that these tensors are inputs");
  AddNames(app, "--outputs", options.outputs, "Cut the model so that these tensors are the outputs");
  AddNames(app, "--extra-outputs", options.extra_outputs, "Make these tensors outputs too");
  app.add_flag("--expose-all", options.expose_all, "Make every tensor an output");
  AddAssignments(app, "--state", arguments.state, "INPUT=OUTPUT",
                 "Keep an input in the session, with that output as its next value; auto pairs past with present");
  const auto read_cache = [&options](const std::string& name) {
    options.cache = Take(converter::ParseCacheType(name));
  };
  app.add_option_function<std::string>("--cache", read_cache,
                                       "The type of the KV cache [the model's; fp16 for a folder that is quantised]")
      ->check(CLI::IsMember({"fp32", "fp16", "int8"}));
  app.add_flag("--custom-ops", options.custom_ops, "Keep unknown operators as custom ones");
  app.add_flag("--optimize,!--no-optimize", options.optimize, "Run the passes, or keep the nodes as they are imported");
  app.add_flag("--check,!--no-check", options.check, "Compare the result with the source graph, or do not");
  AddAssignments(app, "--check-input", arguments.check_inputs, "NAME=FILE.npy", "An input for that check");
  app.add_option("--check-budget", options.check_budget, "The check's work, in billions of operations")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  AddMemoryLimit(app, options.memory_limit);
  app.add_flag("-q,--quiet", arguments.quiet, "Print only errors");
}

void DeclareTraining(CLI::App& app, ConvertArguments& arguments) {
  converter::Training& training = arguments.training;
  app.option_defaults()->group("Training");
  const CLI::Option* trainable = app.add_option("--trainable", training.trainable,
                                                "Make a training file for the initializers whose whole names match")
                                     ->type_name("REGEX");
  const std::array others{
      app.add_option("--loss", training.loss, "The mean of it, on the first output")
          ->check(CLI::IsMember({"cross_entropy", "mse", "bce", "smooth_l1"}))
          ->capture_default_str(),
      app.add_option("--optimizer", training.optimizer)
          ->check(
              CLI::IsMember(std::vector<std::string>(schema::kOptimizerNames.begin(), schema::kOptimizerNames.end())))
          ->capture_default_str(),
      app.add_option("--class-axis", training.class_axis,
                     "For cross_entropy; by default the last of up to three axes, and otherwise 1"),
      app.add_flag("--train-batch-norm", training.batch_norm,
                   "Normalise by the batches' statistics, and update the stored ones"),
      app.add_flag("--dropout", training.dropout, "Let Dropout nodes drop, though they were exported for inference")};
  app.add_option("--new-head", training.new_head, "Replace the last layer with an untrained one, and train it")
      ->type_name("CLASSES");
  app.callback([&arguments, trainable, others] {
    if (*trainable || arguments.training.new_head) arguments.options.training = arguments.training;
    for (const CLI::Option* other : others) {
      if (*other && !arguments.options.training) FailUsage(other->get_name(), " needs --trainable or --new-head");
    }
  });
}

void DeclareSession(CLI::App& app, SessionOptions& session) {
  app.add_option("--threads", session.threads, "The most threads; 0 means one a CPU [1]")
      ->check(CLI::Range(0, LINNET_MAX_THREADS));
  app.add_option("--provider", session.provider, "Whose kernels run")->check(ProviderCheck());
  app.add_flag("--verify-checksum,!--no-verify-checksum", session.verify_checksum,
               "Refuse a damaged model, or spare the time to read all of it");
  AddMemoryLimit(app, session.limits[LINNET_LIMIT_MEMORY]);
  const auto add_limit = [&](const char* flag, linnet_limit limit, const char* help) {
    const auto read = [&count = session.limits[limit], flag](const std::string& text) {
      count = ParseCount(text, flag);
    };
    app.add_option_function<std::string>(flag, read, help)->type_name("COUNT");
  };
  add_limit("--node-limit", LINNET_LIMIT_NODES, "Refuse a model with more nodes [10 million]");
  add_limit("--nesting-limit", LINNET_LIMIT_NESTING, "Refuse one whose bodies nest deeper [64]");
  add_limit("--loop-limit", LINNET_LIMIT_LOOP_TRIPS, "End a run after so many trips of loops [100 million]");
  add_limit("--timeout-ms", LINNET_LIMIT_MILLISECONDS, "End a run after so many milliseconds");
}

CLI::App* DeclareConvert(CLI::App& parent, ConvertArguments& arguments) {
  CLI::App& app = *parent.add_subcommand("convert", "Convert an ONNX, TFLite or MindSpore Lite model to a .lnt file");
  DeclareConversion(app, arguments);
  DeclareTraining(app, arguments);
  return &app;
}

CLI::App* DeclareCompile(CLI::App& parent, CompileArguments& arguments) {
  CLI::App& app =
      *parent.add_subcommand("compile", "Write a model as C++ sources that need no runtime, heap or operating system");
  app.add_option("--name", arguments.name, "A C identifier, for the header and the functions")->capture_default_str();
  DeclareConversion(app, arguments.convert);
  arguments.convert.options.takes_stored_batch = true;
  app.get_option("model")->description("The .onnx, .tflite, .ms or .lnt file");
  app.get_option("--output")->description("The folder to write")->required();
  app.callback([&app, &arguments] {
    const std::set<std::string> for_any_file{"model", "--output", "--name", "--input-shape", "--quiet"};
    arguments.has_conversion_options = std::ranges::any_of(
        app.parse_order(), [&](const CLI::Option* option) { return !for_any_file.contains(option->get_name()); });
  });
  return &app;
}

void DeclareImageOptions(CLI::App& app, ImageOptions& image) {
  app.option_defaults()->group("Images, where a value is (pixel * scale - mean) / std and a pixel is 0 to 255");
  app.add_option("--resize", image.size, "By default the model's size, or else the image's own")
      ->type_name("WIDTHxHEIGHT");
  app.add_flag("--crop", image.crop, "Keep the aspect ratio, by cutting off the sides");
  app.add_option("--scale", image.scale, "One number or one a channel, such as 1/255 [1]");
  app.add_option("--mean", image.mean, "The same [0]");
  app.add_option("--std", image.deviation, "The same [1]");
  app.add_option("--channel-order", image.channel_order, "[rgb]")->check(CLI::IsMember({"rgb", "bgr"}));
  app.add_option("--layout", image.layout, "By default the model's shape tells")
      ->check(CLI::IsMember({"nchw", "nhwc"}));
}

CLI::App* DeclareQuantize(CLI::App& parent, QuantizeArguments& arguments) {
  CLI::App& app = *parent.add_subcommand("quantize", "Convert a model, with its weights and arithmetic in fewer bits");
  app.add_option("--mode", arguments.mode, "int8 needs samples; int4 is for language models; fp16 only halves the file")
      ->check(CLI::IsMember({"int8", "dynamic", "int4", "fp16"}))
      ->capture_default_str();
  app.add_option("--calibration,--data", arguments.calibration,
                 "A folder of typical inputs: .npy, .npz, PNG or JPEG files")
      ->type_name("DIR");
  app.add_option("--weight-bits", arguments.weight_bits, "7 is faster on x86 CPUs without VNNI")
      ->check(CLI::IsMember({7, 8}))
      ->capture_default_str();
  app.add_option("--max-error", arguments.max_error,
                 "Keep layers in higher precision until the outputs' error is within this [0.1 for int8 and dynamic]")
      ->check(CLI::PositiveNumber);
  app.add_option("--report", arguments.report, "Also write the report as a page")->type_name("FILE.html");
  DeclareConversion(app, arguments.convert);
  app.get_option("--output")->description("The file to write; by default the model's name with .MODE.lnt");
  DeclareImageOptions(app, arguments.image);
  return &app;
}

CLI::App* DeclareCompare(CLI::App& parent, CompareArguments& arguments) {
  CLI::App& app = *parent.add_subcommand("compare", "Measure how far the outputs of two models are apart");
  app.add_option("reference", arguments.first, "A .lnt, .onnx, .tflite or .ms file")->required();
  app.add_option("other", arguments.second, "The same; with --float16, the reference by default");
  app.add_flag("--float16", arguments.float16, "Compute the other model in float16, on Arm CPUs that can");
  app.add_option("--data", arguments.data, "A folder of inputs: .npy, .npz, PNG or JPEG files")
      ->type_name("DIR")
      ->required();
  app.add_flag("--json", arguments.json, "Print JSON");
  DeclareImageOptions(app, arguments.image);
  return &app;
}

CLI::App* DeclareRun(CLI::App& parent, RunArguments& arguments) {
  CLI::App& app = *parent.add_subcommand("run", "Run a .lnt model once");
  app.add_option("model", arguments.model, "The .lnt file")->required();
  AddAssignments(app, "-i,--input", arguments.inputs, "NAME=FILE",
                 "A .npy, PNG, JPEG, BMP or GIF file; a model's only input needs no name");
  AddAssignments(app, "--input-value", arguments.input_values, "NAME=NUMBERS", "An input as numbers between commas");
  app.add_option("-o,--output-dir", arguments.output_dir, "Write each output to DIR/<name>.npy")->type_name("DIR");
  DeclareSession(app, arguments.session);
  app.add_flag("--float16", arguments.session.float16_arithmetic, "Compute in float16, on Arm CPUs that can");
  app.add_option("--seed", arguments.session.seed, "Makes random operators repeat their numbers");
  CLI::Option* dump_dir =
      app.add_option("--dump-dir", arguments.dump_dir, "Write intermediate tensors to DIR/<name>.npy")
          ->type_name("DIR");
  AddNames(app, "--dump", arguments.dumps, "Only these")->needs(dump_dir);
  app.add_option("--top", arguments.top, "Print the highest classes [5 for an image]")->check(CLI::NonNegativeNumber);
  app.add_option("--labels", arguments.labels, "A text file with the name of a class on each line")->type_name("FILE");
  DeclareImageOptions(app, arguments.image);
  return &app;
}

CLI::App* DeclareGenerate(CLI::App& parent, GenerateArguments& arguments) {
  CLI::App& app =
      *parent.add_subcommand("generate", "Chat, continue a prompt or transcribe speech, with a converted folder");
  // So that a script's settings can be overridden.
  app.option_defaults()->take_last();
  app.add_option("model", arguments.model, "The .lnt file")->required();
  CLI::Option* prompt = app.add_option("--prompt", arguments.prompt, "Go on from this text, and do not chat");
  CLI::Option* audio =
      app.add_option("--audio", arguments.audio, "Transcribe it")->type_name("FILE.wav")->excludes(prompt);
  app.add_option("--system", arguments.system, "The chat's system message")->excludes(prompt)->excludes(audio);
  app.add_option("--language", arguments.language, "Of the speech, such as de; by default it is detected")
      ->needs(audio);
  app.add_flag("--timestamps", arguments.timestamps, "Print each phrase with its times")->needs(audio);
  app.add_flag("--translate", arguments.translate, "Give the speech in English")->needs(audio);
  DeclareSession(app, arguments.session);
  app.add_flag("--float16", arguments.session.float16_arithmetic, "Compute in float16, on Arm CPUs that can");
  app.add_flag("-q,--quiet", arguments.quiet, "Print only the answers");
  app.option_defaults()->group("Settings, whose defaults are the publisher's");
  app.add_option("--max-tokens", arguments.settings["max_tokens"], "Of one answer");
  app.add_option("--temperature", arguments.settings["temperature"], "0 takes the likeliest token");
  app.add_option("--top-k", arguments.settings["top_k"]);
  app.add_option("--top-p", arguments.settings["top_p"]);
  app.add_option("--min-p", arguments.settings["min_p"]);
  app.add_option("--repetition-penalty", arguments.settings["repetition_penalty"]);
  app.add_option("--seed", arguments.settings["seed"]);
  app.add_option("--stop", arguments.stops, "End an answer before this text")
      ->take_all()
      ->allow_extra_args(false)
      ->excludes(audio);
  return &app;
}

CLI::App* DeclareTrain(CLI::App& parent, TrainArguments& arguments) {
  CLI::App& app =
      *parent.add_subcommand("train", "Train a file from `linnet convert --trainable`, and export the result");
  app.add_option("model", arguments.model, "The training file")->required();
  app.add_option("data,--data", arguments.data,
                 "An array for each input and for \"labels\", with the samples along the first axis")
      ->type_name("FILE.npz")
      ->required();
  app.add_option("-o,--output", arguments.target,
                 "The file for inference to write; by default the model's name with .tuned.lnt");
  app.add_option("--validation", arguments.validation, "Samples that are measured after each epoch")
      ->type_name("FILE.npz");
  app.add_option("--epochs", arguments.epochs, "In all, with those before --resume")
      ->check(CLI::Range(int64_t{1}, int64_t{INT32_MAX}).description(""))
      ->capture_default_str();
  app.add_option("--batch-size", arguments.batch_size)
      ->check(CLI::Range(int64_t{1}, int64_t{INT32_MAX}).description(""))
      ->capture_default_str();
  CLI::Option* checkpoint =
      app.add_option("--checkpoint", arguments.checkpoint, "Save one after each epoch")->type_name("FILE");
  CLI::Option* resume = app.add_flag("--resume", arguments.resume, "Go on from that checkpoint")->needs(checkpoint);
  app.add_option("--epochs-done", arguments.epochs_done, "For a checkpoint that does not count its epochs")
      ->check(CLI::Range(int64_t{0}, int64_t{INT32_MAX}).description(""))
      ->needs(resume);
  DeclareSession(app, arguments.session);
  app.add_flag("-q,--quiet", arguments.quiet, "Print only errors");
  app.option_defaults()->group("Settings, whose defaults are PyTorch's");
  app.add_option("--learning-rate,--lr", arguments.settings["learning_rate"]);
  app.add_option("--momentum", arguments.settings["momentum"], "Also Adam's beta1");
  app.add_option("--beta2", arguments.settings["beta2"], "Also RMSProp's alpha");
  app.add_option("--epsilon", arguments.settings["epsilon"]);
  app.add_option("--weight-decay", arguments.settings["weight_decay"]);
  app.add_option("--max-gradient-norm", arguments.settings["max_gradient_norm"], "Shorten longer gradients to this");
  app.add_option("--accumulation", arguments.settings["accumulation"], "The batches of one update");
  app.add_option("--seed", arguments.settings["seed"], "Of the shuffling and of dropout");
  return &app;
}

CLI::App* DeclareInspect(CLI::App& parent, InspectArguments& arguments) {
  CLI::App& app = *parent.add_subcommand("inspect", "Describe a .lnt model");
  app.add_option("model", arguments.model, "The .lnt file")->required();
  CLI::Option* json = app.add_flag("--json", arguments.json, "Print JSON");
  app.add_flag("--graphviz,--dot", arguments.graphviz, "Print the graph for Graphviz")->excludes(json);
  AddAssignments(
      app, "--input-shape", arguments.input_shapes, "NAME=1,3,224,224",
      "A shape for the run that measures arithmetic and memory; open sizes are otherwise 1, or 224 in an image");
  app.add_flag("--no-run", arguments.no_run, "Leave that run out");
  return &app;
}

CLI::App* DeclareCrop(CLI::App& parent, CropArguments& arguments) {
  CLI::App& app = *parent.add_subcommand("crop", "List what some models need, for a build with -DLINNET_OPS=FILE");
  app.add_option("models", arguments.models, "The .lnt files")->required();
  app.add_option("-o,--output", arguments.target, "The file to write; by default it prints the list");
  app.add_flag("--float16", arguments.float16, "Keep Arm's float16 arithmetic too");
  return &app;
}

void Main(Words words) {
  CLI::App app("Linnet, a small, fast inference runtime for ONNX models.", "linnet");
  app.require_subcommand(1);
  ConvertArguments convert;
  QuantizeArguments quantize;
  CompareArguments compare;
  RunArguments run;
  InspectArguments inspect;
  CLI::App* converts = DeclareConvert(app, convert);
  CLI::App* quantizes = DeclareQuantize(app, quantize);
  CompileArguments compile;
  CLI::App* compiles = DeclareCompile(app, compile);
  CLI::App* compares = DeclareCompare(app, compare);
  CLI::App* runs = DeclareRun(app, run);
  GenerateArguments generate;
  CLI::App* generates = DeclareGenerate(app, generate);
  TrainArguments train;
  CLI::App* trains = DeclareTrain(app, train);
  CLI::App* inspects = DeclareInspect(app, inspect);
  CropArguments crop;
  CLI::App* crops = DeclareCrop(app, crop);
  Words plugins;
  for (CLI::App* command : {converts, quantizes, compares, runs, generates, trains, inspects}) {
    command->add_option("--plugin", plugins, "A library of custom operators")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->group("Options");
  }
  bool ops_as_json = false;
  CLI::App* lists = app.add_subcommand("ops", "List the primitives, with their kernels");
  lists->add_flag("--json", ops_as_json, "Print JSON");
  if (!ParseCommandLine(app, std::move(words))) return;
  OverwriteGuard guard;
  for (const std::string& plugin : plugins) {
    guard.AddInput("a plug-in", plugin);
    Check(LoadPlugin(plugin));
  }
  if (lists->parsed()) OpsCommand(ops_as_json);
  if (converts->parsed()) ConvertCommand(convert, guard);
  if (quantizes->parsed()) {
    PrepareOutputs(quantize, guard);
    QuantizeCommand(quantize);
  }
  if (compiles->parsed()) CompileCommand(compile);
  if (compares->parsed()) CompareCommand(compare);
  if (runs->parsed()) RunCommand(run, guard);
  if (generates->parsed()) GenerateCommand(generate);
  if (trains->parsed()) TrainCommand(train, guard);
  if (crops->parsed()) CropCommand(crop);
  if (inspects->parsed()) InspectCommand(inspect);
}

}  // namespace
}  // namespace linnet::tools

int main(int argc, char** argv) {
  return linnet::tools::RunProgram([&] { linnet::tools::Main({argv + 1, argv + argc}); });
}
