// Any bytes as a checkpoint. The first two pick a real one and a new length, and the others flip its bits. Most then
// get the right checksum, which would otherwise hide all that lies behind it.
#include <cstring>

#include "base/checksum.h"
#include "fuzz/exercise.h"
#include "support/model_builder.h"

namespace linnet::fuzz {
namespace {

// It pulls four weights towards the labels.
test::File TrainingFile(schema::Optimizer optimizer) {
  test::ModelBuilder builder;
  const auto loss = [&] { return builder.Constant({}, {1.0F}); };
  builder.Input("labels", {4});
  const int weights = builder.graph().inputs.emplace_back(builder.Weights({4}));
  builder.graph().tensors[weights]->storage = schema::Storage::Variable;
  builder.graph().outputs = {weights, loss(), weights};
  builder.BeginGraph();
  const int labels = builder.Input("labels", {4});
  builder.graph().outputs = {loss(), builder.Node(PrimType_SubFusion, {builder.Input("weights", {4}), labels})};
  builder.BeginGraph();
  builder.Output(builder.Input("weights", {4}));
  builder.BeginGraph();
  builder.Input("weights", {4});
  schema::TrainingT& training = *(builder.model().training = std::make_unique<schema::TrainingT>());
  training.optimizer = optimizer;
  training.trained = training.gradient_graph = 1;
  training.prediction_graph = 2;
  training.export_graph = 3;
  return builder.Finish();
}

std::string Saved(linnet_trainer* trainer) {
  const std::string path = ScratchPath("saved");
  Require(linnet_trainer_save(trainer, path.c_str()) == LINNET_OK, "a trainer can be saved");
  return ReadFile(path);
}

}  // namespace

void Fuzz(Bytes input) {
  if (input.size() < 2) return;
  Dice choices(std::hash<std::string_view>()(TextOf(input.first(1))));
  const test::File file = TrainingFile(choices.Among(schema::EnumValuesOptimizer()));
  const Owned<linnet_model> model = Load(file);
  const Owned<linnet_trainer> trainer = MakeTrainer(model.get(), choices);
  Require(trainer != nullptr, StrCat("the training file is sound: ", linnet_last_error()));
  // With more steps to an update, the checkpoint holds gradients.
  linnet_trainer_set(trainer.get(), "accumulation", choices.OneIn(2) ? 1 : 3);
  Train(model.get(), trainer.get(), choices);

  const std::string before = Saved(trainer.get());
  std::string changed = before;
  changed.resize(std::max<ptrdiff_t>(std::ssize(before) + static_cast<int8_t>(input[1]), 0));
  const std::string_view flips = TextOf(input.subspan(2)).substr(0, changed.size());
  std::transform(flips.begin(), flips.end(), changed.begin(), changed.begin(), std::bit_xor<>());
  const Bytes bytes = as_bytes(std::span(changed));
  if (bytes.size() >= sizeof(uint32_t) && !choices.OneIn(16)) {
    const Bytes covered = bytes.first(bytes.size() - sizeof(uint32_t));
    const uint32_t checksum = Checksum({&covered, 1});
    std::memcpy(&changed[covered.size()], &checksum, sizeof(checksum));
  }
  if (linnet_trainer_load(trainer.get(), WriteScratch("changed", bytes).c_str()) == LINNET_OK) {
    Train(model.get(), trainer.get(), choices);
  } else {
    Require(changed != before, "a sound checkpoint loads");
    Require(Saved(trainer.get()) == before, "a refused checkpoint leaves the trainer as it was");
  }
}

}  // namespace linnet::fuzz
