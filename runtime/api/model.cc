// The C API of models.
#include "runtime/api/boundary.h"

namespace linnet {
namespace {

Status HandOver(Result<std::shared_ptr<const Model>> loaded, linnet_model** model) {
  if (loaded.ok()) *model = new linnet_model{std::move(*loaded)};
  return loaded.status();
}

Status Find(const char* role, const std::vector<linnet_value_info>& infos, std::string_view name, size_t& index) {
  auto found = std::ranges::find(infos, name, &linnet_value_info::name);
  if (found == infos.end())
    found =
        std::ranges::find_if(infos, [&](const linnet_value_info& info) { return info.alias && info.alias == name; });
  index = found - infos.begin();
  if (found != infos.end()) return {};
  constexpr size_t kMaxListed = 12;
  std::string names = infos.empty() ? "none" : "";
  for (size_t i = 0; i < std::min(infos.size(), kMaxListed); ++i)
    names += StrCat(i > 0 ? ", " : "", Quoted(infos[i].name));
  if (infos.size() > kMaxListed) names += StrCat(" and ", infos.size() - kMaxListed, " more");
  return Error(Code::kInvalidInput, "the model has no ", role, " ", Quoted(name), "; it has ", names);
}

}  // namespace
}  // namespace linnet

using linnet::ElementOrNull;
using linnet::Guard;
using linnet::HandOver;
using linnet::LoadModel;
using linnet::ModelStorage;
using linnet::Status;

linnet_status linnet_model_load_file(const char* path, linnet_model** model) {
  if (model) *model = nullptr;
  return Guard(__func__, {path, model}, [&] { return HandOver(LoadModel(std::string(path)), model); });
}

linnet_status linnet_model_load_buffer(const void* data, size_t size, linnet_model** model) {
  if (model) *model = nullptr;
  return Guard(__func__, {size > 0 ? data : model, model}, [&] {
    const linnet::SharedBytes buffer{{static_cast<const std::byte*>(data), size}};
    return HandOver(LoadModel(std::make_unique<ModelStorage>(buffer, "the model's buffer")), model);
  });
}

linnet_status linnet_model_load_descriptor(int descriptor, uint64_t offset, uint64_t size, linnet_model** model) {
  if (model) *model = nullptr;
  return Guard(__func__, {model}, [&]() -> Status {
    LINNET_ASSIGN(auto file, ModelStorage::Map(linnet::OpenFile::Duplicate(descriptor), offset, size,
                                               linnet::StrCat("the model at offset ", offset, " of its file")));
    return HandOver(LoadModel(std::move(file)), model);
  });
}

linnet_status linnet_model_verify_checksum(const linnet_model* model) {
  return Guard(__func__, {model}, [&] { return model->model->file->VerifyChecksum(); });
}

void linnet_model_free(linnet_model* model) { delete model; }

size_t linnet_model_input_count(const linnet_model* model) {
  return model ? model->model->inputs.size() - model->model->defaults : 0;
}

size_t linnet_model_default_count(const linnet_model* model) { return model ? model->model->defaults : 0; }

size_t linnet_model_output_count(const linnet_model* model) { return model ? model->model->outputs.size() : 0; }

const linnet_value_info* linnet_model_input(const linnet_model* model, size_t index) {
  return model ? ElementOrNull(model->model->inputs, index) : nullptr;
}

const linnet_value_info* linnet_model_output(const linnet_model* model, size_t index) {
  return model ? ElementOrNull(model->model->outputs, index) : nullptr;
}

linnet_status linnet_model_find_input(const linnet_model* model, const char* name, size_t* index) {
  return Guard(__func__, {model, name, index},
               [&] { return linnet::Find("input", model->model->inputs, name, *index); });
}

linnet_status linnet_model_find_output(const linnet_model* model, const char* name, size_t* index) {
  return Guard(__func__, {model, name, index},
               [&] { return linnet::Find("output", model->model->outputs, name, *index); });
}

size_t linnet_model_state_count(const linnet_model* model) { return model ? model->model->variables.size() : 0; }

const linnet_value_info* linnet_model_state(const linnet_model* model, size_t index) {
  return model ? ElementOrNull(model->model->variables, index) : nullptr;
}

linnet_status linnet_model_find_state(const linnet_model* model, const char* name, size_t* index) {
  return Guard(__func__, {model, name, index},
               [&] { return linnet::Find("state", model->model->variables, name, *index); });
}

size_t linnet_model_metadata_count(const linnet_model* model) { return model ? model->model->metadata.size() : 0; }

const char* linnet_model_metadata_key(const linnet_model* model, size_t index) {
  return index < linnet_model_metadata_count(model) ? model->model->metadata[index].first : nullptr;
}

const char* linnet_model_metadata_value(const linnet_model* model, size_t index) {
  return index < linnet_model_metadata_count(model) ? model->model->metadata[index].second : nullptr;
}

const linnet_attachment* linnet_model_attachment(const linnet_model* model, size_t index) {
  return model ? ElementOrNull(model->model->attachments, index) : nullptr;
}
