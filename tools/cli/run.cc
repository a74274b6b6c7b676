// linnet run
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <set>

#include "cli/run_inputs.h"
#include "cli/tensor_folder.h"
#include "schema/container.h"

namespace linnet::tools {
namespace {

// Writes the tensors that a session shows it.
class Dumper {
 public:
  Dumper(TensorFolder& folder, const Words& names)
      : folder_(folder), all_(names.empty()), awaited_(names.begin(), names.end()) {}

  // An exception must not cross the C API, so it waits for Finish.
  static void Observe(void* self, const char* name, const linnet_tensor* tensor) {
    Dumper& dumper = *static_cast<Dumper*>(self);
    if (dumper.failure_ || (!dumper.all_ && dumper.awaited_.erase(name) == 0)) return;
    try {
      std::printf("Dumped %s to %s\n", Visible(name).c_str(), Visible(dumper.folder_.Write(name, *tensor)).c_str());
    } catch (...) {
      dumper.failure_ = std::current_exception();
    }
  }

  void Finish() const {
    if (failure_) std::rethrow_exception(failure_);
    if (all_) std::puts("Tensors that were fused away or reordered are missing, unless you convert with --expose-all.");
    if (awaited_.empty()) return;
    Fail("the run computed no tensor ", Quoted(*awaited_.begin()),
         "; if the ONNX model has it, it was fused away or reordered: convert with --extra-outputs and its name");
  }

 private:
  TensorFolder& folder_;
  bool all_;
  std::set<std::string> awaited_;
  std::exception_ptr failure_;
};

// An observer is shown what the nodes of the main graph compute. The C API does not list those tensors.
void ReserveDumps(const RunArguments& arguments, TensorFolder& folder) {
  const InputFile file(arguments.model);
  const schema::Graph& graph = *Take(schema::Verify(file.bytes(), file.name())).model->graphs()->Get(0);
  const std::set<std::string> chosen(arguments.dumps.begin(), arguments.dumps.end());
  for (const schema::Node* node : *graph.nodes()) {
    for (const int32_t index : *node->outputs()) {
      const schema::Tensor* tensor = index < 0 ? nullptr : graph.tensors()->Get(index);
      const std::string name = tensor ? flatbuffers::GetString(tensor->name()) : "";
      if (!name.empty() && (chosen.empty() || chosen.contains(name)))
        folder.Reserve(name, tensor->dtype() == schema::DataType::Handle);
    }
  }
}

// The two may be one folder, whose names are then chosen together.
struct RunFolders {
  RunFolders(const Model& model, const RunArguments& arguments, OverwriteGuard& guard) {
    const auto resolved = [](const std::string& folder) {
      return std::filesystem::weakly_canonical(std::filesystem::absolute(folder) / "file");
    };
    if (!arguments.output_dir.empty()) {
      outputs = std::make_shared<TensorFolder>(arguments.output_dir, guard);
      for (size_t i = 0; i < model.output_count(); ++i)
        outputs->Reserve(model.output(i).name, model.output(i).container_count > 0);
    }
    if (!arguments.dump_dir.empty()) {
      const bool is_shared = outputs && resolved(arguments.output_dir) == resolved(arguments.dump_dir);
      dumps = is_shared ? outputs : std::make_shared<TensorFolder>(arguments.dump_dir, guard);
      ReserveDumps(arguments, *dumps);
    }
    if (outputs) outputs->Make();
    if (dumps) dumps->Make();
  }

  std::shared_ptr<TensorFolder> outputs, dumps;
};

std::string FirstValues(const TensorView& tensor) {
  constexpr size_t kShown = 6;
  const size_t count = tensor.dtype == LINNET_LIST ? 0 : CountOf(tensor.dims());
  std::string text;
  for (size_t i = 0; i < std::min(count, kShown); ++i) {
    if (tensor.dtype == LINNET_STRING) {
      const linnet_string& item = tensor.values<linnet_string>()[i];
      text += StrCat(" ", Quoted({item.data, item.size}));
    } else {
      text += tensor.dtype == LINNET_INT64 ? StrCat(" ", tensor.values<int64_t>()[i])
                                           : Printf(" %.*g", IsInteger(tensor.dtype) ? 20 : 6, RealAt(tensor, i));
    }
  }
  return count > kShown ? text + " ..." : text;
}

std::string Summary(const char* name, const TensorView& tensor) {
  return StrCat(Visible(name), ": ", linnet_dtype_name(tensor.dtype), " ", ShapeText(tensor.dims()),
                FirstValues(tensor));
}

// A vector of scores, whatever axes of size 1 surround it.
bool HoldsScores(const TensorView& tensor) {
  const auto dims = tensor.dims();
  return IsNumeric(tensor.dtype) && std::count(dims.begin(), dims.end(), 1) + 1 == std::ssize(dims);
}

void PrintTop(const TensorView& scores, size_t top, const Words& labels) {
  std::vector<size_t> classes(CountOf(scores.dims()));
  std::iota(classes.begin(), classes.end(), 0);
  const auto rank = [&](size_t index) { return std::fmax(RealAt(scores, index), -INFINITY); };  // NaN comes last.
  std::stable_sort(classes.begin(), classes.end(), [&](size_t a, size_t b) { return rank(a) > rank(b); });
  classes.resize(std::min(top, classes.size()));
  std::vector<Row> rows = {{"class", "score", labels.empty() ? "" : "label"}};
  for (const size_t index : classes) {
    rows.push_back(
        {StrCat(index), Printf("%.6g", RealAt(scores, index)), labels.empty() ? "" : Visible(Trim(labels[index]))});
  }
  PrintTable("rrl", rows);
}

Words ReadLabels(const std::string& path) {
  if (path.empty()) return {};
  const InputFile file(path);
  if (file.text().find('\0') != std::string_view::npos) Fail(file.name(), " is not UTF-8 text; save it as UTF-8");
  const std::string_view text = file.text().substr(0, file.text().find_last_not_of(" \t\r\n") + 1);
  if (text.empty()) Fail(file.name(), " holds no labels");
  // Excel on a Mac ends its lines with a carriage return alone.
  return Split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
}

void ReportOutputs(const Session& session, const RunArguments& arguments, TensorFolder* folder, size_t top,
                   const Words& labels) {
  bool labels_used = false;
  for (size_t i = 0; i < session.model().output_count(); ++i) {
    const char* name = session.model().output(i).name;
    const TensorView output = Take(session.Output(i));
    const std::string place = folder ? " -> " + Visible(folder->Write(name, output)) : "";
    std::puts((Summary(name, output) + place).c_str());
    if (!HoldsScores(output)) continue;
    const bool labelled = labels.size() == CountOf(output.dims());
    labels_used = labels_used || labelled;
    if (top > 0) PrintTop(output, top, labelled ? labels : Words());
  }
  // One line too many, such as a heading, would shift every label.
  if (!labels.empty() && !labels_used) {
    Fail(Quoted(arguments.labels), " has ", labels.size(), " lines, but no output has as many classes");
  }
}

}  // namespace

void RunCommand(const RunArguments& arguments, OverwriteGuard& guard) {
  const Model model = Take(Model::Load(arguments.model));
  guard.AddInput("the model", arguments.model);
  guard.AddInput("the file of labels", arguments.labels);
  const RunInputs inputs = ReadInputs(model, arguments, guard);
  const Words labels = ReadLabels(arguments.labels);
  const RunFolders folders(model, arguments, guard);
  SessionOptions options = arguments.session;
  options.printer = [](void*, const char* message, const linnet_tensor* tensor) {
    std::puts(Summary(message, *tensor).c_str());
  };
  std::optional<Dumper> dumper;
  if (folders.dumps) {
    options.observer = Dumper::Observe;
    options.observer_data = &dumper.emplace(*folders.dumps, arguments.dumps);
  }
  Session session = Take(Session::Create(model, options));
  for (const auto& [index, array] : inputs.arrays) Check(session.SetInput(index, array.view()));
  Check(session.Run());
  const int usual_top = inputs.has_image || !labels.empty() ? 5 : 0;
  ReportOutputs(session, arguments, folders.outputs.get(), arguments.top >= 0 ? arguments.top : usual_top, labels);
  if (dumper) dumper->Finish();
}

}  // namespace linnet::tools
