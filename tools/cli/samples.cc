#include "cli/samples.h"

#include <filesystem>

#include "cli/npy.h"
#include "cli/npz.h"

namespace linnet::tools {
namespace {

namespace fs = std::filesystem;

std::string ExtensionOf(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

// macOS leaves a hidden "._photo.jpg" beside each photo, which is no image.
bool IsHidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

bool IsSample(const fs::path& path) {
  constexpr std::array kExtensions{".npy", ".npz", ".png", ".jpg", ".jpeg"};
  return !IsHidden(path) && std::ranges::count(kExtensions, ExtensionOf(path)) > 0;
}

// So that the steps of a stream sort by their numbers.
std::string WithPaddedNumbers(std::string path) {
  constexpr const char* kDigits = "0123456789";
  constexpr size_t kWidth = 20;
  for (size_t start = path.find_first_of(kDigits); start != std::string::npos;) {
    const size_t length = std::min(path.find_first_not_of(kDigits, start), path.size()) - start;
    path.insert(start, kWidth - std::min(length, kWidth), '0');
    start = path.find_first_of(kDigits, start + std::max(length, kWidth));
  }
  return path;
}

std::string SkippedNote(std::vector<std::string> names) {
  constexpr size_t kShown = 5;
  std::ranges::sort(names);
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) list += StrCat(i > 0 ? ", " : "", Quoted(names[i]));
  if (names.size() > kShown) list += StrCat(" and ", names.size() - kShown, " more");
  return names.empty() ? "" : StrCat("Skipped what is no .npy, .npz, PNG or JPEG sample: ", list, ".");
}

}  // namespace

SampleFolder::SampleFolder(const std::string& folder, ImageOptions image) : image_(std::move(image)) {
  std::vector<std::string> skipped;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code unreadable;
    const bool is_folder = entry->is_directory(unreadable);
    if (IsHidden(entry->path())) entry.disable_recursion_pending();
    if (!is_folder && IsSample(entry->path())) {
      paths_.push_back(entry->path());
    } else if (!is_folder || entry->is_symlink(unreadable) || IsHidden(entry->path())) {
      skipped.push_back(entry->path().lexically_relative(folder));
    }
  }
  if (error) Fail("cannot read the folder ", Quoted(folder), ": ", error.message());
  note_ = SkippedNote(std::move(skipped));
  if (paths_.empty()) Fail("the folder ", Quoted(folder), " has no samples; put .npy, .npz, PNG or JPEG files in it");
  std::ranges::sort(paths_, {}, [](const std::string& path) { return std::pair(WithPaddedNumbers(path), path); });
}

std::map<std::string, Array> SampleFolder::Read(size_t index, std::span<const linnet_value_info> inputs,
                                                std::span<const linnet_value_info> optional) const {
  const std::string &path = paths_[index], extension = ExtensionOf(path);
  std::map<std::string, Array> arrays;
  if (extension != ".npz") {
    const InputFile file(path);
    if (inputs.size() != 1)
      Fail(file.name(), " is one array, but the model has ", inputs.size(), " inputs; save .npz files");
    if (extension != ".npy" && !IsImage(file)) Fail(file.name(), " is no PNG or JPEG image; remove or convert it");
    arrays.emplace(inputs[0].name, IsImage(file) ? ReadImage(file, inputs[0], image_) : ReadNpy(file, inputs[0]));
    return arrays;
  }
  const Npz archive(path);
  const std::vector<std::string>& names = archive.names();
  // An only array needs no name.
  if (inputs.size() == 1 && names.size() == 1) {
    arrays.emplace(inputs[0].name, ReadNpy(archive.Read(0), inputs[0]));
    return arrays;
  }
  for (const std::span<const linnet_value_info> wanted : {inputs, optional}) {
    for (const linnet_value_info& input : wanted) {
      const auto found = std::ranges::find(names, input.name);
      if (found != names.end()) arrays.emplace(input.name, ReadNpy(archive.Read(found - names.begin()), input));
    }
  }
  return arrays;
}

}  // namespace linnet::tools
