// linnet.Session. A streaming model runs in tens of microseconds, so `run` allocates nothing but its results.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <atomic>

#include "schema/status.h"
#include "values.h"

namespace linnet::python {
namespace {

nb::object Describe(const linnet_value_info& info) {
  nb::list shape;
  for (int axis = 0; axis < info.rank; ++axis) {
    if (info.shape[axis] >= 0) {
      shape.append(info.shape[axis]);
    } else {
      shape.append(info.symbols[axis] != nullptr ? ToText(info.symbols[axis]) : nb::none());
    }
  }
  nb::list containers;
  for (const linnet_container container : ContainersOf(info)) {
    containers.append(container == LINNET_CONTAINER_LIST ? "list" : "optional");
  }
  return Record("ValueInfo")(ToText(info.name), linnet_dtype_name(info.dtype),
                             info.rank < 0 ? nb::none() : nb::object(shape), nb::tuple(containers));
}

std::string NameFrom(nb::handle name) {
  if (!PyUnicode_Check(name.ptr())) throw nb::type_error("the names of inputs and outputs are of type str");
  return FromText(name);
}

// Any mapping will do, such as what numpy.load returns for an .npz file.
nb::dict AsDict(nb::handle feed) {
  if (PyDict_Check(feed.ptr())) return nb::borrow<nb::dict>(feed);
  if (!nb::hasattr(feed, "keys")) throw nb::type_error("input_feed is a mapping from names to arrays");
  nb::dict copy;
  copy.update(feed);
  return copy;
}

// ZipMap's result, as onnxruntime gives it: a dictionary for each row.
nb::object Labelled(nb::handle matrix, nb::handle labels) {
  const nb::module_ builtins = nb::module_::import_("builtins");
  nb::list rows;
  for (const nb::handle row : matrix.attr("tolist")())
    rows.append(builtins.attr("dict")(builtins.attr("zip")(labels, row)));
  return rows;
}

class PythonSession {
 public:
  PythonSession(nb::handle source, int threads, std::optional<std::string> provider, bool profiling,
                nb::object observer, nb::object printer, bool float16_arithmetic, bool big_cores)
      : observer_(std::move(observer)), printer_(std::move(printer)) {
    const SessionOptions options{threads,    std::move(provider),       profiling, observer_ ? Show : nullptr,
                                 &observer_, printer_ ? Show : nullptr, &printer_, float16_arithmetic,
                                 big_cores};
    session_ = Take(Session::Create(Load(source), options));
    for (size_t i = 0; i < model().input_count(); ++i) input_names_.push_back(ToText(model().input(i).name));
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
    SetInputs(AsDict(feed));
    const Outcome outcome = WithoutGil([this] { return session_.Run(); });
    observer_.Rethrow();
    printer_.Rethrow();
    Check(outcome);
    nb::list results;
    for (size_t i = 0; i < (chosen.empty() ? model().output_count() : chosen.size()); ++i) {
      const size_t index = chosen.empty() ? i : chosen[i];
      const nb::object result =
          ToPython(Take(session_.Output(index)), ContainersOf(model().output(index)), &storages_[index]);
      results.append(labels_[index].is_none() ? result : Labelled(result, labels_[index]));
    }
    return results;
  }

  nb::list Inputs() const {
    nb::list values;
    for (size_t i = 0; i < model().input_count(); ++i) values.append(Describe(model().input(i)));
    return values;
  }

  nb::list Outputs() const {
    nb::list values;
    for (size_t i = 0; i < model().output_count(); ++i) values.append(Describe(model().output(i)));
    return values;
  }

  nb::list State() const {
    nb::list values;
    for (size_t i = 0; i < model().state_count(); ++i) values.append(Describe(model().state(i)));
    return values;
  }

  nb::dict Metadata() const {
    nb::dict entries;
    for (const auto& [key, value] : model().metadata()) entries[ToText(key)] = ToText(value);
    return entries;
  }

  nb::list Profile() {
    const Turn turn(*this);
    const nb::object entry = Record("ProfileEntry");
    nb::list calls;
    for (size_t i = 0; i < session_.profile_count(); ++i) {
      const linnet_profile_entry& call = session_.profile(i);
      calls.append(entry(ToText(call.node), call.op, call.provider, call.kernel, call.start_seconds, call.seconds,
                         call.flops, call.bytes, call.threads));
    }
    return calls;
  }

  void ResetState() {
    const Turn turn(*this);
    Check(session_.ResetState());
  }

  nb::object GetState(nb::handle name) {
    const Turn turn(*this);
    return ToPython(Take(session_.GetState(Take(model().FindState(NameFrom(name))))));
  }

  void SetState(nb::handle name, nb::handle value) {
    const Turn turn(*this);
    const size_t index = Take(model().FindState(NameFrom(name)));
    Check(session_.SetState(index, loans_.Lend(value, model().state(index))));
  }

  void Trim() {
    const Turn turn(*this);
    Check(session_.Trim());
    std::ranges::fill(storages_, nb::object());
  }

  void Close() {
    if (!session_.get()) return;
    const Turn turn(*this);
    session_ = Session();
    buffer_ = nb::bytes();
    storages_.clear();
  }

  size_t Memory() {
    const Turn turn(*this);
    return session_.memory();
  }

 private:
  // One thread's exclusive use of the session, and of the arrays that it lends meanwhile.
  class Turn {
   public:
    explicit Turn(PythonSession& owner) : owner_(owner) {
      owner_.CheckOpen();
      if (owner_.busy_.exchange(true)) Raise("this session is already running; give each thread a session of its own");
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      owner_.loans_.Clear();
      owner_.busy_ = false;
    }

   private:
    PythonSession& owner_;
  };

  void CheckOpen() const {
    if (!session_.get()) Raise("this session is closed");
  }

  const Model& model() const {
    CheckOpen();
    return session_.model();
  }

  Model Load(nb::handle source) {
    if (PyObject_CheckBuffer(source.ptr()) == 0) return Take(Model::Load(FromPath(source)));
    // This copies any buffer that could change under the model.
    buffer_ = nb::bytes(source);
    return Take(Model::FromBuffer({static_cast<const std::byte*>(buffer_.data()), buffer_.size()}));
  }

  // No names mean every output, as in onnxruntime.
  std::vector<size_t> FindOutputs(nb::handle names) const {
    std::vector<size_t> indices;
    if (names.is_none()) return indices;
    if (PyUnicode_Check(names.ptr())) throw nb::type_error("output_names is a list of names, or None for all");
    for (const nb::handle name : names) indices.push_back(Take(model().FindOutput(NameFrom(name))));
    return indices;
  }

  void CheckNames(const nb::dict& feed) const {
    for (const nb::handle name : feed.keys()) Check(model().FindInput(NameFrom(name)));
  }

  void SetInputs(const nb::dict& feed) {
    if (feed.size() != input_names_.size()) CheckNames(feed);
    for (size_t i = 0; i < input_names_.size(); ++i) {
      const linnet_value_info& info = model().input(i);
      nb::object value = nb::borrow(PyDict_GetItem(feed.ptr(), input_names_[i].ptr()));
      if (!value.is_valid()) {
        CheckNames(feed);
        if (info.container_count == 0 || info.containers[0] != LINNET_CONTAINER_OPTIONAL) {
          Raise(StrCat("input ", Quoted(info.name), " is missing: add it to the feed"));
        }
        value = nb::none();
      }
      Check(session_.SetInput(i, loans_.Lend(value, info)));
    }
  }

  static void Show(void* callback, const char* name, const linnet_tensor* tensor) {
    static_cast<Callback*>(callback)->With([&](nb::handle call) { call(ToText(name), ToPython(*tensor)); });
  }

  nb::bytes buffer_;
  Callback observer_;
  Callback printer_;
  Session session_;
  std::vector<nb::object> input_names_;
  // For each output: None, or the labels of its columns.
  std::vector<nb::object> labels_;
  // The memory of the latest large results.
  std::vector<nb::object> storages_;
  Loans loans_;
  std::atomic<bool> busy_ = false;
};

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<PythonSession>(module, "Session", "A loaded .lnt model, ready to run on one thread at a time.")
      .def(nb::init<nb::handle, int, std::optional<std::string>, bool, nb::object, nb::object, bool, bool>(),
           nb::arg("model"), nb::arg("threads") = 1, nb::arg("provider") = nb::none(), nb::kw_only(),
           nb::arg("profiling") = false, nb::arg("observer") = nb::none(), nb::arg("printer") = nb::none(),
           nb::arg("float16_arithmetic") = false, nb::arg("big_cores") = false,
           "Loads a model from a path, or from its bytes.")
      .def("run", &PythonSession::Run, nb::arg("output_names").none(), nb::arg("input_feed"),
           "Runs the model on a mapping from names to arrays. Returns the named outputs, or for None all of them.")
      .def("trim", &PythonSession::Trim, "Frees the plans and the scratch memory. The state stays.")
      .def("close", &PythonSession::Close, "Frees the session and its model now. Any later use raises linnet.Error.")
      .def("__enter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__exit__", [](PythonSession& self, const nb::args& /*exception*/) { self.Close(); })
      .def("reset_state", &PythonSession::ResetState, "Gives the state its first values again.")
      .def("get_state", &PythonSession::GetState, nb::arg("name"), "A copy of one tensor of the state.")
      .def("set_state", &PythonSession::SetState, nb::arg("name"), nb::arg("value"),
           "Replaces one tensor of the state.")
      .def_prop_ro("state", &PythonSession::State, "What the model declares of the tensors that stay from run to run.")
      .def_prop_ro("inputs", &PythonSession::Inputs, "What the model declares of its inputs.")
      .def_prop_ro("outputs", &PythonSession::Outputs, "What the model declares of its outputs.")
      .def_prop_ro("metadata", &PythonSession::Metadata, "The model's metadata.")
      .def_prop_ro("profile", &PythonSession::Profile, "The calls of the latest run, if profiling is on.")
      .def_prop_ro("memory", &PythonSession::Memory, "The bytes held for tensors and scratch memory.");
}

}  // namespace linnet::python
