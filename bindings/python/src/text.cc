// The handles behind linnet.Tokenizer and linnet.Generator, which _text.py has.
#include "linnet/text.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host.h"

namespace linnet::python {
namespace {

class PythonGenerator {
 public:
  PythonGenerator(nb::handle source, int threads, bool float16_arithmetic, bool big_cores, const nb::kwargs& guards) {
    SessionOptions options{.threads = threads, .float16_arithmetic = float16_arithmetic, .big_cores = big_cores};
    TakeGuards(guards, signals_, options);
    for (const nb::handle name : guards.keys())
      throw nb::type_error(StrCat("Generator has no argument ", Quoted(FromText(name))).c_str());
    generator_ = Take(Generator::Create(LoadModel(source, buffer_), options));
  }

  void Configure(const nb::dict& numbers, const std::vector<std::string>& stops, const std::vector<int32_t>& stop_ids,
                 const std::string& language) {
    Check(generator_.ResetSettings());
    for (const auto [name, value] : numbers)
      Check(generator_.Set(FromText(name), static_cast<double>(nb::float_(value))));
    Check(generator_.SetStops(stops, stop_ids));
    Check(generator_.SetLanguage(language));
  }

  void Start(nb::handle prompt) { Check(generator_.Start(FromText(prompt))); }

  void StartChat(const nb::list& pairs) {
    std::vector<Message> messages;
    for (const nb::handle pair : pairs) messages.push_back({FromText(pair[0]), FromText(pair[1])});
    Check(generator_.StartChat(messages));
  }

  void StartSpeech(const nb::bytes& samples, int sample_rate) {
    const std::span floats(static_cast<const float*>(samples.data()), samples.size() / sizeof(float));
    Check(WithoutGil([&] { return generator_.StartSpeech(floats, sample_rate); }));
  }

  nb::object Next() {
    auto outcome = WithoutGil([&] { return generator_.Next(); });
    if (signals_.has_failed()) std::rethrow_exception(signals_.TakeFailure());
    const linnet_piece* piece = Take(std::move(outcome));
    return piece ? Record("Segment")(ToText({piece->text.data, piece->text.size}), piece->start, piece->end)
                 : nb::none();
  }

  void Cancel() { Check(generator_.Cancel()); }

  nb::object Answer() {
    const linnet_answer& answer = generator_.answer();
    return Record("Answer")(std::vector(answer.prompt_ids, answer.prompt_ids + answer.prompt_count),
                            answer.reused_count, std::vector(answer.ids, answer.ids + answer.count),
                            answer.prompt_seconds, answer.decoding_seconds,
                            answer.language ? ToText(answer.language) : nb::none(), answer.is_cut_off != 0);
  }

 private:
  nb::bytes buffer_;
  Signals signals_;
  Generator generator_;
};

}  // namespace

void BindText(nb::module_& module) {
  nb::class_<Tokenizer>(module, "TokenizerHandle")
      .def("__init__",
           [](Tokenizer* self, nb::handle source) {
             nb::bytes buffer;
             new (self) Tokenizer(Take(Tokenizer::Create(LoadModel(source, buffer))));
           })
      .def("encode",
           [](Tokenizer& self, nb::handle text, bool is_bare, bool is_literal) {
             return Take(self.Encode(FromText(text),
                                     (is_bare ? LINNET_ENCODE_BARE : 0) | (is_literal ? LINNET_ENCODE_LITERAL : 0)));
           })
      .def("decode", [](Tokenizer& self, const std::vector<int32_t>& ids, bool keeps_special_tokens) {
        return ToText(Take(self.Decode(ids, keeps_special_tokens)));
      });
  nb::class_<PythonGenerator>(module, "GeneratorHandle")
      .def(nb::init<nb::handle, int, bool, bool, nb::kwargs>())
      .def("configure", &PythonGenerator::Configure)
      .def("start", &PythonGenerator::Start)
      .def("start_chat", &PythonGenerator::StartChat)
      .def("start_speech", &PythonGenerator::StartSpeech)
      .def("next", &PythonGenerator::Next)
      .def("cancel", &PythonGenerator::Cancel)
      .def("answer", &PythonGenerator::Answer);
}

}  // namespace linnet::python
