#include "cli/image.h"

#include <stb_image.h>
#include <stb_image_resize.h>

#include <climits>
#include <cmath>

#include "cli/exif.h"

namespace linnet::tools {
namespace {

// A small file can claim any size. This is more than a phone's camera makes.
constexpr int64_t kMostPixels = int64_t{1} << 28;

// Rows of pixels, each with its channels together.
struct Picture {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;

  size_t Offset(int x, int y) const { return (static_cast<size_t>(y) * width + x) * channels; }
};

// What an input declares of its images. An open size is -1.
struct Form {
  bool channels_first;
  int channels;
  int64_t width;
  int64_t height;
};

Picture Blank(int64_t width, int64_t height, int channels) {
  if (width < 1 || height < 1 || width > kMostPixels / height) {
    Fail("an image of ", width, "x", height, " is beyond the limits of 1 to ", kMostPixels, " pixels");
  }
  return {static_cast<int>(width), static_cast<int>(height), channels, std::vector<uint8_t>(width * height * channels)};
}

Picture Decode(const InputFile& file, int channels) {
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.bytes().data());
  const int size = static_cast<int>(std::min<size_t>(file.bytes().size(), INT_MAX));
  const auto fail = [&] { Fail(file.name(), " is a damaged or unsupported image: ", stbi_failure_reason()); };
  int width = 0;
  int height = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, nullptr) == 0) fail();
  const Orientation turn = ReadOrientation(file.chars());
  Picture upright = turn.transposed ? Blank(height, width, channels) : Blank(width, height, channels);
  const std::unique_ptr<stbi_uc, void (*)(void*)> stored(
      stbi_load_from_memory(bytes, size, &width, &height, nullptr, channels), stbi_image_free);
  if (!stored) fail();
  for (int y = 0; y < upright.height; ++y) {
    for (int x = 0; x < upright.width; ++x) {
      const auto [across, down] = turn.transposed ? std::pair(y, x) : std::pair(x, y);
      const size_t row = turn.mirror_y ? height - 1 - down : down;
      const size_t column = turn.mirror_x ? width - 1 - across : across;
      std::copy_n(stored.get() + (row * width + column) * channels, channels, &upright.pixels[upright.Offset(x, y)]);
    }
  }
  return upright;
}

// Bilinear with a filter as wide as the step, as Pillow's is.
Picture Resize(Picture source, int64_t width, int64_t height, bool crop) {
  if (width == source.width && height == source.height) return source;
  Picture target = Blank(width, height, source.channels);
  // Above 1, the source is the wider one.
  const double excess = crop ? 1.0 * source.width * height / source.height / width : 1;
  const int kept_width = std::max<int>(std::lround(source.width / std::max(excess, 1.0)), 1);
  const int kept_height = std::max<int>(std::lround(source.height * std::min(excess, 1.0)), 1);
  const uint8_t* corner =
      &source.pixels[source.Offset((source.width - kept_width) / 2, (source.height - kept_height) / 2)];
  if (stbir_resize_uint8_generic(corner, kept_width, kept_height, source.width * source.channels, target.pixels.data(),
                                 target.width, target.height, 0, source.channels, STBIR_ALPHA_CHANNEL_NONE, 0,
                                 STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
    throw std::bad_alloc();
  }
  return target;
}

Form FindForm(const linnet_value_info& input, const std::string& layout) {
  const std::string described = StrCat("input ", Quoted(input.name), ", ", TypeText(input), " ", ShapeText(input));
  if (input.container_count > 0 || !IsNumeric(input.dtype) || (input.rank != 3 && input.rank != 4)) {
    Fail(described, ", takes no image; give a .npy file");
  }
  const int64_t* last = input.shape + input.rank - 3;
  const auto counts_channels = [](int64_t size) { return size == 1 || size == 3 || size == 4; };
  if (layout.empty() && counts_channels(last[0]) == counts_channels(last[2])) {
    Fail("cannot tell where the channels are in ", described, "; give --layout nchw or --layout nhwc");
  }
  const bool first = layout.empty() ? counts_channels(last[0]) : layout == "nchw";
  const int64_t channels = last[first ? 0 : 2];
  if (channels >= 0 && !counts_channels(channels))
    Fail(described, ", has ", channels, " channels; an image has 1, 3 or 4");
  return {first, channels < 0 ? 3 : static_cast<int>(channels), last[first ? 2 : 1], last[first ? 1 : 0]};
}

void ApplySize(const std::string& text, Form& form) {
  const std::vector<std::string> parts = Split(text, 'x');
  if (parts.empty()) return;
  form.width = ParseNumber<int64_t>(parts.front()).value_or(0);
  form.height = ParseNumber<int64_t>(parts.back()).value_or(0);
  if (parts.size() > 2 || form.width < 1 || form.height < 1) FailUsage("--resize takes a size like 320x240");
}

// Each number may be a fraction, as in 1/255.
std::vector<double> PerChannel(const std::string& text, const char* flag, size_t channels) {
  std::vector<double> numbers;
  for (const std::string_view part : Split(text, ',')) {
    const size_t slash = part.find('/');
    const double divisor =
        slash == std::string_view::npos ? 1 : ParseNumber<double>(part.substr(slash + 1)).value_or(NAN);
    numbers.push_back(ParseNumber<double>(part.substr(0, slash)).value_or(NAN) / divisor);
    if (!std::isfinite(numbers.back())) FailUsage(flag, ": ", Quoted(part), " is no number");
  }
  if (numbers.size() == 1) numbers.resize(channels, double{numbers[0]});
  if (numbers.size() != channels) FailUsage(flag, " takes one number, or one for each of ", channels, " channels");
  return numbers;
}

}  // namespace

bool IsImage(const InputFile& file) {
  return file.chars().starts_with("\x89PNG") || file.chars().starts_with("\xff\xd8");
}

Array ReadImage(const InputFile& file, const linnet_value_info& input, const ImageOptions& options) {
  Form form = FindForm(input, options.layout);
  ApplySize(options.size, form);
  const std::vector<double> scale = PerChannel(options.scale, "--scale", form.channels);
  const std::vector<double> mean = PerChannel(options.mean, "--mean", form.channels);
  const std::vector<double> deviation = PerChannel(options.deviation, "--std", form.channels);
  if (std::count(deviation.begin(), deviation.end(), 0) > 0) FailUsage("--std cannot be 0");

  Picture picture = Decode(file, form.channels);
  const int64_t width = form.width >= 0 ? form.width : picture.width;
  const int64_t height = form.height >= 0 ? form.height : picture.height;
  picture = Resize(std::move(picture), width, height, options.crop);

  Shape shape = form.channels_first ? Shape{form.channels, height, width} : Shape{height, width, form.channels};
  if (input.rank == 4) shape.insert(shape.begin(), 1);
  Array array(input.dtype, shape);
  const int64_t area = width * height;
  for (int channel = 0; channel < form.channels; ++channel) {
    const int source = options.channel_order == "bgr" && form.channels >= 3 && channel < 3 ? 2 - channel : channel;
    for (int64_t i = 0; i < area; ++i) {
      const double value =
          (picture.pixels[i * form.channels + source] * scale[channel] - mean[channel]) / deviation[channel];
      array.SetReal(form.channels_first ? channel * area + i : i * form.channels + channel,
                    IsInteger(input.dtype) ? std::round(value) : value);
    }
  }
  return array;
}

}  // namespace linnet::tools
