// linnet.Session. A streaming model runs in tens of microseconds, so `run` allocates nothing but its results.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "host.h"
#include "runtime/dispatch/float_mode.h"

namespace linnet::python {
namespace {

// ZipMap's result, as onnxruntime gives it: a dictionary for each row.
nb::object Labelled(nb::handle matrix, nb::handle labels) {
  const nb::module_ builtins = nb::module_::import_("builtins");
  nb::list rows;
  for (const nb::handle row : matrix.attr("tolist")())
    rows.append(builtins.attr("dict")(builtins.attr("zip")(labels, row)));
  return rows;
}

class PythonSession : public Host<Session> {
 public:
  PythonSession(nb::handle source, int threads, std::optional<std::string> provider, bool profiling,
                nb::object observer, nb::object printer, bool float16_arithmetic, bool big_cores,
                std::optional<uint64_t> seed, bool flush_subnormals, const nb::kwargs& guards)
      : observer_(Listen(std::move(observer))),
        printer_(Listen(std::move(printer))),
        added_float_mode_(flush_subnormals ? kFlushSubnormals : 0) {
    SessionOptions options{threads,    std::move(provider),       profiling, observer_ ? Show : nullptr,
                           &observer_, printer_ ? Show : nullptr, &printer_, float16_arithmetic,
                           big_cores};
    options.seed = seed;
    const PythonSession* sibling = nb::isinstance<PythonSession>(source) ? nb::cast<PythonSession*>(source) : nullptr;
    const Model loaded = Load(source, guards, options, sibling);
    for (const nb::handle name : guards.keys())
      throw nb::type_error(StrCat("Session has no argument ", Quoted(FromText(name))).c_str());
    engine_ = Take(Session::Create(loaded, options));
    storages_.resize(model().output_count());
    const nb::dict metadata = Metadata();
    for (size_t i = 0; i < model().output_count(); ++i) {
      const nb::object json = metadata.attr("get")(ToText(StrCat("linnet.labels.", model().output(i).name)));
      labels_.push_back(json.is_none() ? json : nb::module_::import_("json").attr("loads")(json));
    }
  }

  nb::list Run(nb::handle names, nb::handle feed) {
    const Turn turn(*this);
    const std::vector<size_t> chosen = FindOutputs(names);
    const nb::dict values = AsDict(feed);
    SetInputs(values, model().input_count());
    SetInputsWithDefaults(values);
    for (size_t i = 0; i < storages_.size(); ++i) Check(engine_.OfferOutput(i, storages_[i].Offer()));
    static_cast<void>(Work({&observer_, &printer_}, [this] {
      const ScopedFloatMode mode(added_float_mode_, UINT32_MAX);
      return engine_.Run();
    }));
    nb::list results;
    for (size_t i = 0; i < (chosen.empty() ? model().output_count() : chosen.size()); ++i) {
      const size_t index = chosen.empty() ? i : chosen[i];
      const nb::object result =
          storages_[index].Adopt(Take(engine_.Output(index)), ContainersOf(model().output(index)));
      results.append(labels_[index].is_none() ? result : Labelled(result, labels_[index]));
    }
    return results;
  }

  void ResetState() {
    const Turn turn(*this);
    Check(engine_.ResetState());
  }

  void Truncate(size_t length) {
    const Turn turn(*this);
    Check(engine_.Truncate(length));
  }

  nb::object GetState(nb::handle name) {
    const Turn turn(*this);
    return ToPython(Take(engine_.GetState(Take(model().FindState(NameFrom(name))))));
  }

  void SetState(nb::handle name, nb::handle value) {
    const Turn turn(*this);
    const size_t index = Take(model().FindState(NameFrom(name)));
    Check(engine_.SetState(index, loans_.Lend(value, model().state(index))));
  }

  void Trim() {
    Host::Trim();
    std::ranges::fill(storages_, ResultMemory());
  }

  void Close() {
    Host::Close();
    storages_.clear();
  }

 private:
  // No names mean every output, as in onnxruntime.
  std::vector<size_t> FindOutputs(nb::handle names) const {
    std::vector<size_t> indices;
    if (names.is_none()) return indices;
    if (PyUnicode_Check(names.ptr())) throw nb::type_error("output_names is a list of names, or None for all");
    for (const nb::handle name : names) indices.push_back(Take(model().FindOutput(NameFrom(name))));
    return indices;
  }

  Listener observer_;
  Listener printer_;
  uint32_t added_float_mode_;
  // For each output: None, or the labels of its columns.
  std::vector<nb::object> labels_;
  std::vector<ResultMemory> storages_;
};

}  // namespace

void BindSession(nb::module_& module) {
  BindHost<PythonSession>(module, "Session", "A loaded .lnt model, ready to run on one thread at a time.")
      .def(nb::init<nb::handle, int, std::optional<std::string>, bool, nb::object, nb::object, bool, bool,
                    std::optional<uint64_t>, bool, nb::kwargs>(),
           nb::arg("model"), nb::arg("threads") = 1, nb::arg("provider") = nb::none(), nb::kw_only(),
           nb::arg("profiling") = false, nb::arg("observer") = nb::none(), nb::arg("printer") = nb::none(),
           nb::arg("float16_arithmetic") = false, nb::arg("big_cores") = false, nb::arg("seed") = nb::none(),
           nb::arg("flush_subnormals") = false, nb::arg("guards"),
           "Loads a model from a path or from its bytes, or shares that of another session.")
      .def("run", &PythonSession::Run, nb::arg("output_names").none(), nb::arg("input_feed"),
           "Runs the model on a mapping from names to arrays. Returns the named outputs, or for None all of them.")
      .def("reset_state", &PythonSession::ResetState, "Gives the state its first values again.")
      .def("truncate", &PythonSession::Truncate, nb::arg("length"), "Rewinds a decoder to its first `length` tokens.")
      .def("get_state", &PythonSession::GetState, nb::arg("name"), "A copy of one tensor of the state.")
      .def("set_state", &PythonSession::SetState, nb::arg("name"), nb::arg("value"),
           "Replaces one tensor of the state.")
      .def_prop_ro("inputs_with_defaults", &PythonSession::InputsWithDefaults,
                   "The further inputs, which a feed may leave out.")
      .def_prop_ro("state", &PythonSession::State, "What the model declares of the tensors that stay from run to run.");
}

}  // namespace linnet::python
