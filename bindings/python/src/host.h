// What linnet.Session and linnet.Trainer share: a model, limits, feeds, Ctrl-C, and taking turns.
#ifndef BINDINGS_PYTHON_SRC_HOST_H_
#define BINDINGS_PYTHON_SRC_HOST_H_

#include <atomic>
#include <functional>

#include "base/status.h"
#include "runtime/api/truth.h"
#include "values.h"

namespace linnet::python {

nb::object Describe(const linnet_value_info& info);
nb::object Describe(const linnet_profile_entry& call);
std::string NameFrom(nb::handle name);
// Any mapping will do, such as what numpy.load returns for an .npz file.
nb::dict AsDict(nb::handle feed);

// From a path, or from a buffer, of which it borrows a copy in `kept`.
Model LoadModel(nb::handle source, nb::bytes& kept);
// Takes the limits and verify_checksum out of the keyword arguments, and lets `signals` interrupt a run.
void TakeGuards(const nb::kwargs& arguments, Signals& signals, SessionOptions& options);

// A Python function that is shown tensors. If it raises, the run is cancelled, so that it changes nothing.
struct Listener : Callback {
  Listener(nb::object function, std::function<void()> cancel)
      : Callback(std::move(function)), cancel(std::move(cancel)) {}

  std::function<void()> cancel;
};

// A linnet_observer, whose data is a Listener.
void Show(void* listener, const char* name, const linnet_tensor* tensor);

// `Engine` is Session or Trainer.
template <typename Engine>
class Host {
 public:
  nb::list Inputs() const { return DescribeAll(model().input_count(), &Model::input); }
  nb::list InputsWithDefaults() const {
    return DescribeAll(model().default_count(), &Model::input, model().input_count());
  }
  nb::list Outputs() const { return DescribeAll(model().output_count(), &Model::output); }
  nb::list State() const { return DescribeAll(model().state_count(), &Model::state); }

  nb::dict Metadata() const {
    nb::dict entries;
    for (const auto& [key, value] : model().metadata()) entries[ToText(key)] = ToText(value);
    return entries;
  }

  nb::dict Attachments() const {
    nb::dict files;
    for (const auto& [name, data] : model().attachments()) files[ToText(name)] = nb::bytes(data.data(), data.size());
    return files;
  }

  nb::list Profile() {
    const Turn turn(*this);
    nb::list calls;
    for (size_t i = 0; i < engine_.profile_count(); ++i) calls.append(Describe(engine_.profile(i)));
    return calls;
  }

  size_t Memory() {
    const Turn turn(*this);
    return engine_.memory();
  }

  void Cancel() {
    CheckOpen();
    Check(engine_.Cancel());
  }

  void Trim() {
    const Turn turn(*this);
    Check(engine_.Trim());
  }

  void Close() {
    if (!engine_.get()) return;
    const Turn turn(*this);
    engine_ = Engine();
    buffer_ = nb::bytes();
  }

 protected:
  // One thread's exclusive use of the engine, and of the arrays that it lends meanwhile.
  class Turn {
   public:
    explicit Turn(Host& owner) : owner_(owner) {
      owner_.CheckOpen();
      if (owner_.busy_.exchange(true))
        Raise(StrCat("this ", kKind, " is already running; give each thread a ", kKind, " of its own"));
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      owner_.loans_.Clear();
      owner_.busy_ = false;
    }

   private:
    Host& owner_;
  };

  const Model& model() const {
    CheckOpen();
    return engine_.model();
  }

  // Takes the limits and verify_checksum out of `arguments`. The model is that of `sibling`, if there is one.
  Model Load(nb::handle source, const nb::kwargs& arguments, SessionOptions& options, const Host* sibling = nullptr) {
    TakeGuards(arguments, signals_, options);
    Model loaded = sibling ? sibling->model() : LoadModel(source, buffer_);
    if (sibling) buffer_ = sibling->buffer_;
    for (size_t i = 0; i < loaded.input_count() + loaded.default_count(); ++i)
      input_names_.push_back(ToText(loaded.input(i).name));
    // A trainer runs other graphs on the same inputs.
    takes_any_truth_ = std::is_same_v<Engine, Session> ? InputsThatTakeAnyTruth(*loaded.get())
                                                       : std::vector<bool>(input_names_.size());
    return loaded;
  }

  Listener Listen(nb::object function) {
    return {std::move(function), [this] { static_cast<void>(engine_.Cancel()); }};
  }

  // So many of the first.
  void SetInputs(const nb::dict& feed, size_t count) {
    if (feed.size() != count) CheckNames(feed);
    for (size_t i = 0; i < count; ++i) {
      const linnet_value_info& info = model().input(i);
      nb::object value = nb::borrow(Given(feed, i));
      if (!value.is_valid()) {
        CheckNames(feed);
        if (info.container_count == 0 || info.containers[0] != LINNET_CONTAINER_OPTIONAL) {
          Raise(StrCat("input ", Quoted(info.name), " is missing: add it to the feed"));
        }
        value = nb::none();
      }
      Check(engine_.SetInput(i, loans_.Lend(value, info, takes_any_truth_[i])));
    }
  }

  // Those that the feed leaves out get their defaults again.
  void SetInputsWithDefaults(const nb::dict& feed) {
    for (size_t i = model().input_count(); i < input_names_.size(); ++i) {
      const nb::handle value = Given(feed, i);
      Check(value.is_valid() ? engine_.SetInput(i, loans_.Lend(value, model().input(i))) : engine_.UseDefault(i));
    }
  }

  // Without the GIL. What a callback has raised comes before the failure that it caused.
  template <typename Function>
  auto Work(std::initializer_list<Callback*> callbacks, const Function& function) {
    auto outcome = WithoutGil(function);
    std::exception_ptr failure = signals_.TakeFailure();
    for (Callback* callback : callbacks) {
      if (const std::exception_ptr own = callback->TakeFailure(); !failure) failure = own;
    }
    if (failure) std::rethrow_exception(failure);
    Check(outcome);
    return outcome;
  }

 private:
  static constexpr const char* kKind = std::is_same_v<Engine, Session> ? "session" : "trainer";

  void CheckOpen() const {
    if (!engine_.get()) Raise(StrCat("this ", kKind, " is closed"));
  }

  // Not valid if the feed lacks that input.
  nb::handle Given(const nb::dict& feed, size_t input) const {
    const nb::handle named = PyDict_GetItem(feed.ptr(), input_names_[input].ptr());
    const char* alias = model().input(input).alias;
    if (!alias || (named.is_valid() && feed.size() == 1)) return named;
    const nb::handle aliased = PyDict_GetItem(feed.ptr(), ToText(alias).ptr());
    if (named.is_valid() && aliased.is_valid())
      Raise(StrCat("the feed has input ", Quoted(model().input(input).name), " twice: also as ", Quoted(alias)));
    return named.is_valid() ? named : aliased;
  }

  void CheckNames(const nb::dict& feed) const {
    for (const nb::handle name : feed.keys()) Check(model().FindInput(NameFrom(name)));
  }

  nb::list DescribeAll(size_t count, const linnet_value_info& (Model::*get)(size_t) const, size_t first = 0) const {
    nb::list values;
    for (size_t i = 0; i < count; ++i) values.append(Describe((model().*get)(first + i)));
    return values;
  }

  nb::bytes buffer_;
  Signals signals_;
  std::vector<nb::object> input_names_;
  std::vector<bool> takes_any_truth_;
  std::atomic<bool> busy_ = false;

 protected:
  Engine engine_;
  Loans loans_;
};

template <typename Class>
nb::class_<Class> BindHost(nb::module_& module, const char* name, const char* help) {
  return nb::class_<Class>(module, name, help)
      .def("cancel", &Class::Cancel,
           "From another thread: makes the run that is under way raise linnet.CancelledError.")
      .def("trim", &Class::Trim, "Frees the plans and the scratch memory. The state stays.")
      .def("close", &Class::Close, "Frees it and its model now. Any later use raises linnet.Error.")
      .def("__enter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__exit__", [](Class& self, const nb::args& /*exception*/) { self.Close(); })
      .def_prop_ro("inputs", &Class::Inputs, "What the model declares of its inputs.")
      .def_prop_ro("outputs", &Class::Outputs, "What the model declares of its outputs.")
      .def_prop_ro("metadata", &Class::Metadata, "The model's metadata.")
      .def_prop_ro("attachments", &Class::Attachments, "The files that travel with the model, such as its labels.")
      .def_prop_ro("profile", &Class::Profile, "The calls of the latest run, if profiling is on.")
      .def_prop_ro("memory", &Class::Memory, "The bytes held for tensors and scratch memory.");
}

}  // namespace linnet::python

#endif  // BINDINGS_PYTHON_SRC_HOST_H_
