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

// Before the work, so that none of it is lost.
void CheckWritable(const std::string& path, const Words& others) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path), error);
  for (const std::string& other : others) {
    if (!other.empty() && whole == fs::weakly_canonical(fs::absolute(other), error))
      FailUsage(Quoted(path), " would be written over; give it another name");
  }
  if (!fs::is_directory(whole.parent_path(), error) || fs::is_directory(whole, error))
    Fail("cannot write ", Quoted(path), ": it is no file in an existing folder");
}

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
  // So that each epoch makes as many updates, which tells a resumed run where it is.
  Check(trainer.Update());
  return total / count;
}

Dataset Read(const std::string& path, const Model& model, bool quiet) {
  Dataset data(path, model);
  if (!quiet && data.remainder() > 0)
    std::printf("note: The model's batch is fixed, so each epoch leaves out %lld samples of %s.\n",
                static_cast<long long>(data.remainder()), Visible(path).c_str());
  return data;
}

}  // namespace

void TrainCommand(const TrainArguments& arguments) {
  const std::string target =
      arguments.target.empty() ? fs::path(arguments.model).replace_extension(".tuned.lnt").string() : arguments.target;
  CheckWritable(target, {arguments.model, arguments.data, arguments.validation, arguments.checkpoint});
  if (!arguments.checkpoint.empty())
    CheckWritable(arguments.checkpoint, {arguments.model, arguments.data, arguments.validation});
  if (std::error_code absent; !arguments.resume && fs::exists(arguments.checkpoint, absent))
    FailUsage("the checkpoint ", Quoted(arguments.checkpoint), " exists; go on from it with --resume, or remove it");

  const Model model = Take(Model::Load(arguments.model));
  if (arguments.verify_checksum) Check(model.VerifyChecksum());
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

  const auto accumulation = static_cast<uint64_t>(Take(trainer.Get("accumulation")));
  const uint64_t updates_an_epoch =
      (data.Batches(arguments.batch_size, std::nullopt).size() + accumulation - 1) / accumulation;
  if (trainer.update_count() % updates_an_epoch != 0)
    FailUsage("the checkpoint's ", trainer.update_count(), " updates are no whole epochs of ", updates_an_epoch,
              "; resume with the data and the --batch-size that made it");
  // A fault in it shows before the work.
  if (validation && !arguments.quiet)
    std::puts(StrCat("at the start", Validate(trainer, *validation, arguments.batch_size)).c_str());
  for (auto epoch =
           static_cast<int64_t>(std::min<uint64_t>(trainer.update_count() / updates_an_epoch, arguments.epochs));
       epoch < arguments.epochs; ++epoch) {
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
void TrainCommand(const TrainArguments& /*arguments*/) { Fail("this Linnet was built without LINNET_TRAINING"); }
#endif

}  // namespace linnet::tools
