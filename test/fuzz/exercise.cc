#include "fuzz/exercise.h"

#include <cmath>
#include <cstdlib>

#include "nnacl/ops/common/number.h"
#include "runtime/dispatch/target.h"

namespace linnet::fuzz {
namespace {

// A run asks about once for each million operations. Counting the questions, unlike a deadline, repeats exactly.
int questions_left = 0;

void Refuel() { questions_left = 4; }

bool Succeeded(linnet_status status) {
  Require(status != LINNET_INTERNAL_ERROR, StrCat("no error is internal: ", linnet_last_error()));
  return status == LINNET_OK;
}

void Read(const void* data, size_t size) {
  static std::string copy;
  if (size > 0) copy.assign(static_cast<const char*>(data), size);
}

void Read(const linnet_tensor& tensor) {
  Read(tensor.data, tensor.size);
  if (tensor.dtype == LINNET_STRING) {
    for (const auto& text :
         std::span(static_cast<const linnet_string*>(tensor.data), tensor.size / sizeof(linnet_string)))
      Read(text.data, text.size);
  } else if (tensor.dtype == LINNET_LIST) {
    for (const auto& item : std::span(static_cast<const linnet_tensor*>(tensor.data), tensor.size / sizeof(tensor)))
      Read(item);
  }
}

Owned<linnet_options> MakeOptions(const char* provider, Dice& dice) {
  static const std::vector tiers = AvailableTiers();
  setenv("LINNET_ISA", dice.Among(tiers)->name, 1);
  linnet_options* options = nullptr;
  linnet_options_create(&options);
  linnet_options_set_provider(options, provider);
  // A crafted file would have the right one.
  linnet_options_set_verify_checksum(options, 0);
  linnet_options_set_seed(options, 0);
  linnet_options_set_limit(options, LINNET_LIMIT_MEMORY, kMemoryLimit);
  linnet_options_set_interrupter(
      options, [](void*) -> int { return --questions_left < 0; }, nullptr);
  const linnet_observer read = [](void*, const char* /*name*/, const linnet_tensor* tensor) { Read(*tensor); };
  linnet_options_set_printer(options, read, nullptr);
  linnet_options_set_summarizer(options, read, nullptr);
  if (dice.OneIn(8)) linnet_options_set_observer(options, read, nullptr);
  linnet_options_set_profiling(options, dice.OneIn(8));
  return {options, linnet_options_free};
}

const char* SomeProvider(Dice& dice) {
  constexpr const char* kProviders[]{"native", "native", "reference", "xnnpack"};
  return dice.Among(kProviders);
}

// It stops at an input that is too large, and the run then misses that one.
std::vector<Array> MakeUpInputs(const linnet_model* model, Dice& dice) {
  constexpr int64_t kSizes[]{0, 1, 1, 2, 3, 4, 8, 17};
  constexpr double kValues[]{1, 0, 1, 2, 0.5, -1, 3, -0x1p63, 0x1p63, NAN};
  const int64_t open_size = dice.Among(kSizes);
  const std::span values = std::span(kValues).first(1 + dice.Below(std::size(kValues)));
  std::vector<Array> inputs;
  int64_t elements = 0;
  for (size_t i = 0; i < linnet_model_input_count(model); ++i) {
    const linnet_value_info& declared = *linnet_model_input(model, i);
    const bool is_list = declared.container_count > 0;
    nnacl::Shape shape = nnacl::Dims(declared.shape, std::max(declared.rank, 0));
    if (declared.rank < 0) shape = nnacl::Shape::Filled(is_list ? 1 : dice.Below(5), is_list ? 0 : -1);
    std::ranges::replace(shape, -1, open_size);
    if (!nnacl::IsValidShape(shape)) break;
    const auto like = nnacl::MakeTensor(is_list ? DataType_Handle : static_cast<DataType>(declared.dtype), shape);
    if ((elements += like.count()) > kMaxElements) break;
    inputs.emplace_back(like, values);
  }
  return inputs;
}

}  // namespace

Array::Array(const nnacl::Tensor& like, std::span<const double> values) : bytes_(nnacl::ByteSize(like)), tensor_(like) {
  tensor_.data_ = bytes_.data();
  if (bytes_.empty()) return;
  const size_t size = nnacl::SizeOf(like.dtype()), count = bytes_.size() / size;
  const size_t period = std::min(values.empty() ? 256 : values.size(), count);
  for (size_t i = 0; i < period; ++i) {
    const double value = values.empty() ? static_cast<double>(i) : values[i];
    if (like.dtype() == DataType_String) {
      tensor_.data<NnaclString>()[i] = {SomeText(value).data(), SomeText(value).size()};
    } else {
      nnacl::StoreNumber(tensor_, i, value);
    }
  }
  for (size_t done = period * size; done < bytes_.size(); done *= 2)
    std::copy_n(bytes_.data(), std::min(done, bytes_.size() - done), bytes_.data() + done);
}

linnet_tensor Array::view() const {
  linnet_tensor view{static_cast<linnet_dtype>(tensor_.dtype()), tensor_.rank(), {}, tensor_.data_, bytes_.size()};
  std::ranges::copy(nnacl::ShapeOf(tensor_), view.shape);
  return view;
}

std::string_view SomeText(double number) {
  static const std::string texts[]{"",
                                   "a",
                                   "It's a b, a  b!",
                                   " ",
                                   "-12.5e3",
                                   "\xc3\xa4\xe2\x82\xac",
                                   "\xff\xf0\x9f",
                                   "1e999",
                                   std::string(3, '\0'),
                                   std::string(300, 'a')};
  return texts[std::isfinite(number) ? static_cast<size_t>(std::fmod(std::abs(number), std::size(texts))) : 0];
}

Owned<linnet_model> Load(Bytes file) {
  linnet_model* model = nullptr;
  Succeeded(linnet_model_load_buffer(file.data(), file.size(), &model));
  return {model, linnet_model_free};
}

Owned<linnet_trainer> MakeTrainer(const linnet_model* model, Dice& dice) {
  linnet_trainer* trainer = nullptr;
  Succeeded(linnet_trainer_create(model, MakeOptions(SomeProvider(dice), dice).get(), &trainer));
  return {trainer, linnet_trainer_free};
}

std::string RunModel(const linnet_model* model, const char* provider, std::span<const Array> inputs, Dice& dice) {
  linnet_session* session = nullptr;
  if (!Succeeded(linnet_session_create(model, MakeOptions(provider, dice).get(), &session))) return linnet_last_error();
  const Owned<linnet_session> owner(session, linnet_session_free);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const linnet_tensor input = inputs[i].view();
    Succeeded(linnet_session_set_input(session, i, &input));
  }
  Refuel();
  const linnet_status first = linnet_session_run(session);
  std::string failure = Succeeded(first) ? "its outputs are empty" : linnet_last_error();
  if (first == LINNET_CANCELLED) return failure;

  // The session's own memory has slack, which would hide a write beyond an output.
  std::vector<std::vector<std::byte>> lent(linnet_model_output_count(model));
  if (first == LINNET_OK && lent.empty()) failure.clear();
  linnet_tensor tensor;
  for (size_t i = 0; i < lent.size() && Succeeded(linnet_session_output(session, i, &tensor)); ++i) {
    Read(tensor);
    if (tensor.size > 0) failure.clear();
    lent[i].resize(tensor.size);
    Succeeded(linnet_session_set_output(session, i, lent[i].data(), tensor.size));
  }
  Refuel();
  Succeeded(linnet_session_run(session));
  for (size_t i = 0; i < linnet_model_state_count(model); ++i) {
    if (Succeeded(linnet_session_get_state(session, i, &tensor))) Read(tensor);
  }
  return failure;
}

void Train(const linnet_model* model, linnet_trainer* trainer, Dice& dice) {
  const std::vector<Array> inputs = MakeUpInputs(model, dice);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const linnet_tensor input = inputs[i].view();
    Succeeded(linnet_trainer_set_input(trainer, i, &input));
  }
  for (const auto pass : {linnet_trainer_accumulate, linnet_trainer_step, linnet_trainer_evaluate}) {
    Refuel();
    Succeeded(pass(trainer, nullptr));
  }
  Refuel();
  linnet_tensor output;
  if (Succeeded(linnet_trainer_predict(trainer)) && Succeeded(linnet_trainer_output(trainer, &output))) Read(output);
  Refuel();
  Succeeded(linnet_trainer_export(trainer, ScratchPath("exported.lnt").c_str()));
}

bool Exercise(Bytes file, Dice& dice) {
  const Owned<linnet_model> model = Load(file);
  if (!model) return false;
  Succeeded(linnet_model_verify_checksum(model.get()));
  const std::vector<Array> inputs = MakeUpInputs(model.get(), dice);
  RunModel(model.get(), SomeProvider(dice), inputs, dice);
  if (const Owned<linnet_trainer> trainer = MakeTrainer(model.get(), dice)) Train(model.get(), trainer.get(), dice);
  return true;
}

}  // namespace linnet::fuzz
