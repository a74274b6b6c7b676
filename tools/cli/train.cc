// linnet train
#include <cstdio>
#include <filesystem>

#include "cli/commands.h"
#include "cli/dataset.h"
#include "cli/progress.h"
#include "linnet/trainer.hpp"
#include "nnacl/core/crop.h"

namespace linnet::tools {

#if NNACL_TRAINING
namespace {

namespace fs = std::filesystem;

// The arrays must live while the trainer reads them.
void SetInputs(Trainer& trainer, const std::vector<Array>& batch) {
  for (size_t i = 0; i < batch.size(); ++i) Check(trainer.SetInput(i, batch[i].view()));
}

// Empty unless each label names one of the classes along the last axis.
std::optional<size_t> CountRight(const TensorView& output, const TensorView& labels) {
  const std::span scores = output.values<float>();
  const std::span classes = labels.values<int64_t>();
  if (scores.empty() || classes.empty() ||
      !std::ranges::equal(output.dims().first(std::max(output.rank - 1, 0)), labels.dims()))
    return std::nullopt;
  size_t right = 0;
  for (size_t i = 0, width = scores.size() / classes.size(); i < classes.size(); ++i) {
    const std::span row = scores.subspan(i * width, width);
    right += std::ranges::max_element(row) - row.begin() == classes[i] ? 1 : 0;
  }
  return right;
}

std::string Validate(Trainer& trainer, const Dataset& data, int64_t batch_size) {
  double loss = 0, labels = 0, right = 0;
  bool classifies = true;
  for (const auto& samples : data.Batches(batch_size, std::nullopt)) {
    const std::vector<Array> batch = data.Gather(samples);
    SetInputs(trainer, batch);
    const auto count = static_cast<double>(batch.back().count());
    loss += Take(trainer.Evaluate()) * count;
    labels += count;
    const std::optional<size_t> hits = CountRight(Take(trainer.Output()), batch.back().view());
    classifies = classifies && hits;
    right += static_cast<double>(hits.value_or(0));
  }
  return Printf(", validation loss %.4g", loss / labels) +
         (classifies ? Printf(", accuracy %.1f%%", 100 * right / labels) : "");
}

// Returns the mean loss.
double TrainEpoch(Trainer& trainer, const Dataset& data, int64_t epoch, const TrainArguments& arguments) {
  constexpr uint64_t kOddMixer = 0x9E3779B97F4A7C15;
  const auto batches =
      data.Batches(arguments.batch_size, static_cast<uint64_t>(Take(trainer.Get("seed"))) * kOddMixer + epoch);
  ProgressLine progress;
  double total = 0, count = 0;
  for (size_t i = 0; i < batches.size(); ++i) {
    if (!arguments.quiet)
      progress.Show(StrCat("epoch ", epoch + 1, " of ", arguments.epochs),
                    static_cast<double>(i) / static_cast<double>(batches.size()));
    const std::vector<Array> batch = data.Gather(batches[i]);
    SetInputs(trainer, batch);
    const Expected<float> loss = trainer.Step();
    if (!loss) Fail("epoch ", epoch + 1, ", batch ", i + 1, ": ", loss.message());
    total += *loss * static_cast<double>(batches[i].size());
    count += static_cast<double>(batches[i].size());
  }
  // No gradient is carried into the next epoch.
  Check(trainer.Update());
  Check(trainer.Set("epochs", static_cast<double>(epoch + 1)));
  return total / count;
}

Dataset Read(const std::string& path, const Model& model, bool quiet) {
  Dataset data(path, model);
  if (!quiet && data.remainder() > 0)
    std::printf("note: The model's batch is fixed, so each epoch leaves out %lld samples of %s.\n",
                static_cast<long long>(data.remainder()), Visible(path).c_str());
  return data;
}

// A checkpoint that an application or an older Linnet saved may count only its updates. Those tell the epochs if the
// data and the batch size are the same, which cannot be checked.
int64_t EpochsDone(const Trainer& trainer, const Dataset& data, const TrainArguments& arguments) {
  const auto updates = static_cast<int64_t>(std::min<uint64_t>(trainer.update_count(), INT64_MAX));
  const int64_t counted = arguments.epochs_done.value_or(static_cast<int64_t>(Take(trainer.Get("epochs"))));
  const bool is_counted = arguments.epochs_done || counted > 0 || updates == 0;
  if (is_counted && counted < arguments.epochs) return counted;
  if (counted > arguments.epochs)
    FailUsage("the checkpoint has ", counted, " epochs behind it, and --epochs counts those too; raise --epochs");
  if (arguments.epochs_done) return counted;

  const auto accumulation = static_cast<int64_t>(Take(trainer.Get("accumulation")));
  const int64_t updates_per_epoch =
      (std::ssize(data.Batches(arguments.batch_size, std::nullopt)) - 1) / accumulation + 1;
  // Only the command that made a checkpoint can mean to export it with no more training.
  if (is_counted && updates % updates_per_epoch == 0 && updates / updates_per_epoch == counted) return counted;
  const std::string advice =
      is_counted ? StrCat("raise --epochs above ", counted, " to train on, or export it with --epochs-done ", counted)
                 : "say how many epochs it has behind it with --epochs-done";
  if (updates % updates_per_epoch != 0)
    FailUsage("the checkpoint's ", updates, " updates are no whole epochs of ", updates_per_epoch,
              "; resume with the data and the --batch-size that made it, or ", advice);
  const int64_t inferred = updates / updates_per_epoch;
  if (is_counted || inferred >= arguments.epochs)
    FailUsage("the checkpoint's ", updates, " updates leave nothing to train; ", advice);
  if (!arguments.quiet) {
    std::puts(StrCat("note: The checkpoint does not count its epochs. With this data and batch size, its ", updates,
                     " updates make ", inferred, "; --epochs-done corrects that.")
                  .c_str());
  }
  return inferred;
}

}  // namespace

void TrainCommand(const TrainArguments& arguments, OverwriteGuard& guard) {
  const std::string target =
      arguments.target.empty() ? fs::path(arguments.model).replace_extension(".tuned.lnt").string() : arguments.target;
  guard.AddInput("the training file", arguments.model);
  guard.AddInput("the data", arguments.data);
  guard.AddInput("the validation data", arguments.validation);
  CheckGuard(guard.AddOutput("the checkpoint", arguments.checkpoint, FileKind::kCheckpoint));
  CheckGuard(guard.AddOutput("the result", target, FileKind::kLinnetModel));
  if (std::error_code absent; !arguments.resume && fs::exists(arguments.checkpoint, absent))
    FailUsage("the checkpoint ", Quoted(arguments.checkpoint), " exists; go on from it with --resume, or remove it");

  const Model model = Take(Model::Load(arguments.model));
  Trainer trainer = Take(Trainer::Create(model, {arguments.session}));
  if (arguments.resume) Check(trainer.Load(arguments.checkpoint));
  for (const auto& [name, value] : arguments.settings) {
    // Setting the seed again would repeat the random numbers.
    if (!value || (name == "seed" && *value == Take(trainer.Get(name)))) continue;
    if (const Outcome outcome = trainer.Set(name, *value); !outcome) FailUsage(outcome.message());
  }
  const Dataset data = Read(arguments.data, model, arguments.quiet);
  const auto validation =
      arguments.validation.empty() ? std::nullopt : std::optional(Read(arguments.validation, model, arguments.quiet));

  const int64_t done = EpochsDone(trainer, data, arguments);
  if (done == arguments.epochs && !arguments.quiet) std::puts("note: The checkpoint has all its epochs behind it.");
  // A fault in it shows before the work.
  if (validation && !arguments.quiet)
    std::puts(StrCat("at the start", Validate(trainer, *validation, arguments.batch_size)).c_str());
  for (int64_t epoch = done; epoch < arguments.epochs; ++epoch) {
    const double loss = TrainEpoch(trainer, data, epoch, arguments);
    if (!arguments.checkpoint.empty()) Check(trainer.Save(arguments.checkpoint));
    if (arguments.quiet) continue;
    std::puts(StrCat("epoch ", epoch + 1, Printf(": loss %.4g", loss),
                     validation ? Validate(trainer, *validation, arguments.batch_size) : "")
                  .c_str());
    std::fflush(stdout);
  }
  Check(trainer.Export(target));
  if (!arguments.quiet)
    std::puts(StrCat("Wrote ", Visible(target), " after ", trainer.update_count(), " updates.").c_str());
}
#else
void TrainCommand(const TrainArguments& /*arguments*/, OverwriteGuard& /*guard*/) {
  Fail("this Linnet was built without LINNET_TRAINING");
}
#endif

}  // namespace linnet::tools
