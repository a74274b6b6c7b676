#include "golden.h"

namespace linnet::test {
namespace {

template <typename T>
File BytesOf(const std::vector<T>& elements) {
  const Bytes bytes = as_bytes(std::span(elements));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string GoldenPath(const std::string& name) { return StrCat(LINNET_GOLDEN "/", schema::kFormatVersion, "/", name); }

std::vector<std::string> GoldenModels() {
  return {"image.lnt", "image_int8.lnt", "image_fp16.lnt", "decoder.lnt", "decoder_int4.lnt", "flow.lnt"};
}

Feed::Feed(const api::Model& model, int64_t length) {
  for (size_t i = 0; i < model.input_count(); ++i) {
    const linnet_value_info& input = model.input(i);
    Integers shape(input.shape, input.shape + input.rank);
    std::ranges::replace(shape, -1, length);
    const auto count = static_cast<size_t>(nnacl::MakeTensor(DataType_UInt8, shape).count());
    const File& bytes =
        memory_.emplace_back(input.dtype == LINNET_FLOAT32  ? BytesOf(Noise(count))
                             : input.dtype == LINNET_STRING ? BytesOf(std::vector<linnet_string>(count, {"lark", 4}))
                                                            : BytesOf(Integers(count, 2)));
    tensors_.emplace_back(input.dtype, shape, bytes.data(), bytes.size());
  }
}

linnet_status Feed::Run(linnet_session* session) const {
  const linnet_status status = Give(session, linnet_session_set_input);
  return status == LINNET_OK ? linnet_session_run(session) : status;
}

std::string Contents(const TensorView& tensor) {
  std::string text;
  for (const int64_t size : tensor.dims()) text += StrCat(size, ",");
  for (const linnet_tensor& item : tensor.values<linnet_tensor>()) text += Contents(item);
  for (const linnet_string& item : tensor.values<linnet_string>()) text.append(item.data, item.size);
  if (tensor.dtype != LINNET_LIST && tensor.dtype != LINNET_STRING)
    text.append(static_cast<const char*>(tensor.data), tensor.size);
  return text;
}

std::string Results(const api::Model& model, linnet_session* session) {
  std::string text;
  linnet_tensor tensor;
  for (size_t i = 0; i < model.output_count(); ++i)
    text += linnet_session_output(session, i, &tensor) == LINNET_OK ? Contents(tensor) : "no output";
  for (size_t i = 0; i < model.state_count(); ++i)
    text += linnet_session_get_state(session, i, &tensor) == LINNET_OK ? Contents(tensor) : "no state";
  return text;
}

}  // namespace linnet::test
