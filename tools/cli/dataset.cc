#include "cli/dataset.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "cli/npy.h"
#include "cli/npz.h"

namespace linnet::tools {
namespace {

// Datasets keep classes and flags in whatever integer type is enough for them.
Array AsLabels(Array given, const linnet_value_info& input, const std::string& path) {
  if (given.dtype() == input.dtype || !IsInteger(given.dtype())) return given;
  const TensorView view = given.view();
  return ConvertFor(input, view, {view.dims().begin(), view.dims().end()}, Quoted(path));
}

}  // namespace

Dataset::Dataset(const std::string& path, const Model& model) {
  const Npz archive(path);
  const std::vector<std::string>& names = archive.names();
  for (size_t i = 0; i < model.input_count(); ++i) {
    const linnet_value_info& input = model.input(i);
    const auto found = std::ranges::find(names, input.name);
    if (found == names.end())
      Fail(Quoted(path), " has no array ", Quoted(input.name),
           "; give numpy.savez one for each input and for the labels, by name");
    Array array = ReadNpy(archive.Read(found - names.begin()), input);
    const TensorView view =
        arrays_.emplace_back(i + 1 == model.input_count() ? AsLabels(std::move(array), input, path) : std::move(array))
            .view();
    if (!IsNumeric(view.dtype) || view.rank == 0 || view.size == 0)
      Fail("the array ", Quoted(input.name), " of ", Quoted(path), " holds no samples of numbers");
    if (i == 0) count_ = view.shape[0];
    if (view.shape[0] != count_)
      Fail(Quoted(path), " has ", count_, " samples of ", Quoted(model.input(0).name), ", but ", view.shape[0], " of ",
           Quoted(input.name));
  }
  unit_ = model.input(0).rank > 0 ? std::max<int64_t>(model.input(0).shape[0], 1) : 1;
  if (count_ < unit_) Fail(Quoted(path), " has ", count_, " samples, and the model takes ", unit_, " at once");
}

std::vector<std::vector<int64_t>> Dataset::Batches(int64_t size, std::optional<uint64_t> seed) const {
  std::vector<int64_t> order(count_);
  std::iota(order.begin(), order.end(), 0);
  if (seed) std::ranges::shuffle(order, std::mt19937_64(*seed));
  size = std::max<int64_t>(size / unit_, 1) * unit_;
  std::vector<std::vector<int64_t>> batches;
  for (int64_t first = 0, end = count_ - remainder(); first < end; first += size)
    batches.emplace_back(order.begin() + first, order.begin() + std::min(first + size, end));
  // Alone, a last sample would get a whole batch's weight, and a batch norm would refuse it.
  if (size > 1 && batches.size() > 1 && batches.back().size() == 1) {
    batches.pop_back();
    batches.back().push_back(order.back());
  }
  return batches;
}

std::vector<Array> Dataset::Gather(std::span<const int64_t> samples) const {
  std::vector<Array> batch;
  for (const Array& array : arrays_) {
    const TensorView all = array.view();
    Shape shape(all.dims().begin(), all.dims().end());
    shape[0] = std::ssize(samples);
    const size_t row = all.size / count_;
    auto next = batch.emplace_back(all.dtype, shape).bytes().begin();
    for (const int64_t sample : samples)
      next = std::copy_n(static_cast<const std::byte*>(all.data) + sample * row, row, next);
  }
  return batch;
}

}  // namespace linnet::tools
