// linnet.Trainer.
#include "linnet/trainer.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "host.h"

namespace linnet::python {
namespace {

class PythonTrainer : public Host<Trainer> {
 public:
  PythonTrainer(nb::handle source, int threads, std::optional<std::string> provider, bool profiling, bool big_cores,
                nb::object summarizer, nb::object collective, const nb::kwargs& settings)
      : summarizer_(Listen(std::move(summarizer))), collective_(std::move(collective)) {
    TrainerOptions options{
        {.threads = threads, .provider = std::move(provider), .profiling = profiling, .big_cores = big_cores},
        collective_ ? Sum : nullptr,
        &collective_,
        summarizer_ ? Show : nullptr,
        &summarizer_};
    const Model loaded = Load(source, settings, options.session);
    engine_ = Take(Trainer::Create(loaded, options));
    Configure(settings);
  }

  void Configure(const nb::kwargs& settings) {
    for (const auto [name, value] : settings) Set(FromText(name), static_cast<double>(nb::float_(value)));
  }

  void Set(const std::string& name, double value) {
    const Turn turn(*this);
    Check(engine_.Set(name, value));
  }

  double Get(const std::string& name) {
    const Turn turn(*this);
    return Take(engine_.Get(name));
  }

  template <Expected<float> (Trainer::*kRun)()>
  float LossOf(nb::handle feed) {
    const Turn turn(*this);
    SetInputs(WithTypedLabels(AsDict(feed)), model().input_count());
    return *Run([this] { return (engine_.*kRun)(); });
  }

  nb::object Predict(nb::handle feed) {
    const Turn turn(*this);
    SetInputs(AsDict(feed), model().input_count() - 1);
    static_cast<void>(Run([this] { return engine_.Predict(); }));
    return ToPython(Take(engine_.Output()));
  }

  void Update() {
    const Turn turn(*this);
    static_cast<void>(Run([this] { return engine_.Update(); }));
  }

  template <Outcome (Trainer::*kUse)(const std::string&)>
  void WithFile(nb::handle path) {
    const Turn turn(*this);
    static_cast<void>(Run([this, file = FromPath(path)] { return (engine_.*kUse)(file); }));
  }

  template <bool kOfGradients>
  nb::dict Read() {
    const Turn turn(*this);
    nb::dict arrays;
    for (size_t i = 0; i < (kOfGradients ? engine_.gradient_count() : model().state_count()); ++i)
      arrays[ToText(model().state(i).name)] =
          ToPython(Take(kOfGradients ? engine_.GetGradient(i) : engine_.GetWeight(i)));
    return arrays;
  }

  template <bool kOfGradients>
  void Write(nb::handle arrays) {
    const Turn turn(*this);
    for (const auto [name, value] : AsDict(arrays)) {
      const size_t index = Take(model().FindState(NameFrom(name)));
      const TensorView tensor = loans_.Lend(value, model().state(index));
      Check(kOfGradients ? engine_.SetGradient(index, tensor) : engine_.SetWeight(index, tensor));
    }
  }

  uint64_t Updates() {
    const Turn turn(*this);
    return engine_.update_count();
  }

 private:
  template <typename Function>
  std::invoke_result_t<Function> Run(const Function& function) {
    return Work({&collective_, &summarizer_}, function);
  }

  // Datasets keep classes and flags in whatever integer type is enough for them.
  nb::dict WithTypedLabels(const nb::dict& feed) const {
    const nb::object labels = feed.attr("get")("labels");
    if (!nb::hasattr(labels, "dtype") || !nb::hasattr(labels, "astype")) return feed;
    const std::string kind = FromText(labels.attr("dtype").attr("kind"));
    if (kind != "i" && kind != "u" && kind != "b") return feed;
    nb::dict typed = nb::borrow<nb::dict>(feed.attr("copy")());
    typed["labels"] = labels.attr("astype")(linnet_dtype_name(model().input(model().input_count() - 1).dtype));
    return typed;
  }

  static int Sum(void* collective, float* data, size_t count) {
    Callback& callback = *static_cast<Callback*>(collective);
    callback.With([&](nb::handle call) {
      const std::span numbers(data, count);
      const nb::object own = ToPython(TensorView(numbers, {std::ssize(numbers)})), returned = call(own);
      Loans loans;
      const TensorView sums =
          loans.Lend(returned.is_none() ? own : returned, linnet_value_info{.name = "sums", .dtype = LINNET_FLOAT32});
      if (sums.values<float>().size() != count)
        Raise("the collective must sum its array in place, or return one like it");
      std::ranges::copy(sums.values<float>(), data);
    });
    return callback.has_failed() ? 1 : 0;
  }

  Listener summarizer_;
  Callback collective_;
};

}  // namespace

void BindTrainer(nb::module_& module) {
  using Self = PythonTrainer;
  BindHost<Self>(module, "Trainer", "Trains the weights of a file that `convert` has made with `trainable`.")
      .def(nb::init<nb::handle, int, std::optional<std::string>, bool, bool, nb::object, nb::object, nb::kwargs>(),
           nb::arg("model"), nb::kw_only(), nb::arg("threads") = 1, nb::arg("provider") = nb::none(),
           nb::arg("profiling") = false, nb::arg("big_cores") = false, nb::arg("summarizer") = nb::none(),
           nb::arg("collective") = nb::none(), nb::arg("settings"),
           "Loads a training file from a path, or from its bytes.")
      .def("step", &Self::LossOf<&Trainer::Step>, nb::arg("feed"),
           "Learns from the inputs and \"labels\", and returns their loss before that.")
      .def("accumulate", &Self::LossOf<&Trainer::Accumulate>, nb::arg("feed"),
           "The same, but the weights wait for `update`.")
      .def("update", &Self::Update, "Moves the weights along the gradients so far.")
      .def("evaluate", &Self::LossOf<&Trainer::Evaluate>, nb::arg("feed"), "Returns the loss, and changes nothing.")
      .def("predict", &Self::Predict, nb::arg("feed"), "Returns the model's first output. It needs no labels.")
      .def("weights", &Self::Read<false>,
           "Copies of the trained weights and the running statistics, by name and in ONNX's layout.")
      .def("gradients", &Self::Read<true>, "Copies of the latest gradients, likewise.")
      .def("set_weights", &Self::Write<false>, nb::arg("weights"), "Replaces the named weights.")
      .def("set_gradients", &Self::Write<true>, nb::arg("gradients"),
           "Replaces the named gradients, for the next update.")
      .def("save", &Self::WithFile<&Trainer::Save>, nb::arg("path"), "Writes a checkpoint, whole or not at all.")
      .def("load", &Self::WithFile<&Trainer::Load>, nb::arg("path"), "Goes on from a checkpoint, with its settings.")
      .def("export", &Self::WithFile<&Trainer::Export>, nb::arg("path"),
           "Writes a .lnt file for inference, with the present weights.")
      .def("configure", &Self::Configure, "Changes settings, such as momentum or accumulation.")
      .def("setting", &Self::Get, nb::arg("name"), "The value of one.")
      .def_prop_rw(
          "learning_rate", [](Self& self) { return self.Get("learning_rate"); },
          [](Self& self, double rate) { self.Set("learning_rate", rate); })
      .def_prop_ro("updates", &Self::Updates, "How often the weights have moved.");
}

}  // namespace linnet::python
