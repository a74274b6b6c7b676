#include "cli/image.h"

#include <algorithm>
#include <cmath>

namespace linnet::tools {
namespace {

// What an input declares of its images. An open size is -1.
struct Form {
  bool channels_first;
  int channels;
  int64_t width;
  int64_t height;
};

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

// What a sample is divided by to give a pixel of 0 to 255. A wide integer has no fraction to keep the low byte of 16
// bits in, so it takes the sample as it is.
double SampleDivisor(const Raster& picture, linnet_dtype dtype) {
  const bool takes_16_bits = IsInteger(dtype) && linnet_dtype_size(dtype) > 1;
  return picture.sample_size == 2 && !takes_16_bits ? UINT16_MAX / 255.0 : 1;
}

}  // namespace

Array ReadImage(const InputFile& file, const linnet_value_info& input, const ImageOptions& options) {
  Form form = FindForm(input, options.layout);
  ApplySize(options.size, form);
  const std::vector<double> scale = PerChannel(options.scale, "--scale", form.channels);
  const std::vector<double> mean = PerChannel(options.mean, "--mean", form.channels);
  const std::vector<double> deviation = PerChannel(options.deviation, "--std", form.channels);
  if (std::count(deviation.begin(), deviation.end(), 0) > 0) FailUsage("--std cannot be 0");

  Raster picture = Decode(file, form.channels);
  const int64_t width = form.width >= 0 ? form.width : picture.width;
  const int64_t height = form.height >= 0 ? form.height : picture.height;
  picture = Resize(std::move(picture), width, height, options.crop);

  Shape shape = form.channels_first ? Shape{form.channels, height, width} : Shape{height, width, form.channels};
  if (input.rank == 4) shape.insert(shape.begin(), 1);
  Array array(input.dtype, shape);
  const int64_t area = width * height;
  const double divisor = SampleDivisor(picture, input.dtype);
  for (int channel = 0; channel < form.channels; ++channel) {
    const int source = options.channel_order == "bgr" && form.channels >= 3 && channel < 3 ? 2 - channel : channel;
    for (int64_t i = 0; i < area; ++i) {
      const double pixel = picture.Sample(i * form.channels + source) / divisor;
      double value = (pixel * scale[channel] - mean[channel]) / deviation[channel];
      if (IsInteger(input.dtype)) value = std::round(value);
      // A mask is true wherever it is not black.
      if (input.dtype == LINNET_BOOL) value = value != 0 ? 1 : 0;
      if (!CanHold(input.dtype, value) || !std::isfinite(value)) {
        FailToHold(input, Printf("%g, from the pixel %g of ", value, pixel) + file.name(),
                   input.dtype == LINNET_INT8 ? "; --mean 128 moves pixels to its range"
                                              : "; choose --scale, --mean and --std for its range");
      }
      array.SetReal(form.channels_first ? channel * area + i : i * form.channels + channel, value);
    }
  }
  return array;
}

}  // namespace linnet::tools
