// The frame is cut into three planes, and each is scaled. One pass over the result then turns it, finds its colours and
// normalises them.
#include "runtime/extras/camera/frame.h"

#include "runtime/libraries.h"

#if LINNET_LIBYUV
#include <libyuv.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/extras/camera/plane_scaling.h"

namespace linnet {
namespace {

// libyuv counts in 16.16 fixed point.
constexpr int kMaxSide = 16384;

template <typename... Reason>
Status Refuse(const Reason&... reason) {
  return Error(Code::kInvalidArgument, reason...);
}

struct Box {
  int x, y, width, height;
};

bool IsYuv(const linnet_frame& frame) { return frame.format >= LINNET_YUV420; }
bool IsSide(int64_t size) { return size >= 1 && size <= kMaxSide; }
int Half(int size) { return (size + 1) / 2; }

Status CheckFrame(const linnet_frame& frame) {
  if (static_cast<unsigned>(frame.format) > LINNET_YUV420_HD_FULL)
    return Refuse("there is no pixel format ", static_cast<int>(frame.format));
  if (!IsSide(frame.width) || !IsSide(frame.height))
    return Refuse("the frame is ", frame.width, " by ", frame.height, ", but a side is from 1 to ", kMaxSide);
  for (int i = 0; i < (IsYuv(frame) ? 3 : 1); ++i) {
    const linnet_plane& plane = frame.planes[i];
    const int64_t pixel = IsYuv(frame) ? 1 : 4, width = i > 0 ? Half(frame.width) : frame.width,
                  height = i > 0 ? Half(frame.height) : frame.height;
    const int64_t row = (width - 1) * plane.pixel_stride + pixel, needed = (height - 1) * plane.row_stride + row;
    const bool has_own_pixel_stride = i > 0 && plane.pixel_stride == 2;
    if ((plane.pixel_stride != pixel && !has_own_pixel_stride) || plane.row_stride < row || needed > INT32_MAX ||
        (i == 2 && plane.pixel_stride != frame.planes[1].pixel_stride)) {
      return Refuse("plane ", i, " cannot have a row stride of ", plane.row_stride, " and a pixel stride of ",
                    plane.pixel_stride);
    }
    if (!plane.data || plane.size < static_cast<uint64_t>(needed))
      return Refuse("plane ", i, " has ", plane.data ? plane.size : 0, " bytes, but needs ", needed);
  }
  return {};
}

// The shape of the tensor.
struct Layout {
  linnet_tensor tensor;
  int width, height, channels;
  bool is_planar;
};

Result<Layout> LayoutOf(const linnet_value_info& input, const linnet_frame_options& options) {
  const auto is_channels = [](int64_t size) { return size == 1 || size == 3; };
  const int first = input.rank - 3;
  if ((input.dtype != LINNET_FLOAT32 && input.dtype != LINNET_UINT8) || first < 0 || first > 1 ||
      (first == 1 && input.shape[0] > 1) ||
      (!is_channels(input.shape[first]) && !is_channels(input.shape[first + 2]))) {
    return Refuse("input ", Quoted(input.name), " is not one float32 or uint8 image of 1 or 3 channels");
  }
  Layout layout{.tensor = {input.dtype, input.rank, {1}}, .is_planar = is_channels(input.shape[first])};
  int64_t* shape = layout.tensor.shape;
  std::copy_n(input.shape + first, 3, shape + first);
  int64_t &height = shape[first + layout.is_planar], &width = shape[first + layout.is_planar + 1];
  if (options.width != 0) width = options.width;
  if (options.height != 0) height = options.height;
  if (!IsSide(width) || !IsSide(height))
    return Refuse("input ", Quoted(input.name), " needs a width and a height from 1 to ", kMaxSide,
                  "; set them in the options");
  layout.width = static_cast<int>(width);
  layout.height = static_cast<int>(height);
  layout.channels = static_cast<int>(shape[layout.is_planar ? first : first + 2]);
  layout.tensor.size = width * height * layout.channels * linnet_dtype_size(input.dtype);
  return layout;
}

// The part of the frame that is taken, and the part of the tensor that it fills.
struct Placement {
  Box source, target;
  bool is_sideways;
};

// Shrinks one side of the box, about its middle, to that shape.
void Narrow(Box& box, double width_over_height) {
  const int width = std::clamp<double>(std::rint(box.height * width_over_height), 1, box.width),
            height = std::clamp<double>(std::rint(box.width / width_over_height), 1, box.height);
  box = {box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height};
}

Result<Placement> Place(const linnet_frame& frame, const linnet_frame_options& options, const Layout& layout) {
  if (options.rotation % 90 != 0) return Refuse("a frame turns by multiples of 90 degrees, not by ", options.rotation);
  if (static_cast<unsigned>(options.fit) > LINNET_FIT_COVER)
    return Refuse("there is no fit ", static_cast<int>(options.fit));
  Box source{options.crop_x, options.crop_y, options.crop_width, options.crop_height},
      target{0, 0, layout.width, layout.height};
  if (source.width == 0 && source.height == 0) source = {0, 0, frame.width, frame.height};
  if (source.x < 0 || source.y < 0 || source.width < 1 || source.height < 1 || source.x > frame.width - source.width ||
      source.y > frame.height - source.height) {
    return Refuse("the crop does not lie within the frame");
  }
  const bool is_sideways = options.rotation % 180 != 0;
  const auto turned_shape = [&](const Box& box) {
    return is_sideways ? 1.0 * box.height / box.width : 1.0 * box.width / box.height;
  };
  if (options.fit == LINNET_FIT_LETTERBOX) Narrow(target, turned_shape(source));
  if (options.fit == LINNET_FIT_COVER) Narrow(source, turned_shape(target));
  return Placement{source, target, is_sideways};
}

// From a place within the target box to one within the source box, both as shares of their sides.
linnet_transform Turning(const linnet_frame_options& options) {
  constexpr std::array<linnet_transform, 4> kByQuarter{
      {{1, 0, 0, 0, 1, 0}, {0, 1, 0, -1, 0, 1}, {-1, 0, 1, 0, -1, 1}, {0, -1, 1, 1, 0, 0}}};
  const linnet_transform t = kByQuarter[(options.rotation / 90 % 4 + 4) % 4];
  return options.mirror ? linnet_transform{-t.xx, t.xy, t.x0 + t.xx, -t.yx, t.yy, t.y0 + t.yx} : t;
}

linnet_transform ToFrame(const linnet_transform& t, const Placement& placement) {
  const Box &to = placement.source, &from = placement.target;
  const auto row = [&](float by_x, float by_y, float offset, int start, int size) {
    const float x = by_x * size / from.width, y = by_y * size / from.height;
    return std::array{x, y, start + offset * size - x * from.x - y * from.y};
  };
  const auto x = row(t.xx, t.xy, t.x0, to.x, to.width), y = row(t.yx, t.yy, t.y0, to.y, to.height);
  return {x[0], x[1], x[2], y[0], y[1], y[2]};
}

// Red, green and blue, or Y, U and V. `room` has three bytes for each pixel of the box.
std::array<Plane, 3> Separate(const linnet_frame& frame, const Box& box, uint8_t* room) {
  const auto start = [&](int plane, int64_t x, int64_t y) {
    const linnet_plane& own = frame.planes[plane];
    return static_cast<const uint8_t*>(own.data) + y * own.row_stride + x * own.pixel_stride;
  };
  uint8_t *const second = room + int64_t{box.width} * box.height, *const third = second + (second - room);
  const int w = box.width, h = box.height, stride = frame.planes[0].row_stride;
  if (!IsYuv(frame)) {
    // libyuv's ARGB lies in memory as BGRA.
    const bool swaps = frame.format == LINNET_RGBA;
    libyuv::SplitARGBPlane(start(0, box.x, box.y), stride, swaps ? third : room, w, second, w, swaps ? room : third, w,
                           nullptr, 0, w, h);
    return {{{room, w, w, h}, {second, w, w, h}, {third, w, w, h}}};
  }
  libyuv::Android420ToI420(start(0, box.x, box.y), stride, start(1, box.x / 2, box.y / 2), frame.planes[1].row_stride,
                           start(2, box.x / 2, box.y / 2), frame.planes[2].row_stride, frame.planes[1].pixel_stride,
                           room, w, second, Half(w), third, Half(w), w, h);
  return {{{room, w, w, h}, {second, Half(w), Half(w), Half(h)}, {third, Half(w), Half(w), Half(h)}}};
}

using Colour = std::array<float, 3>;

class Colours {
 public:
  explicit Colours(linnet_pixel_format format) : is_yuv_(format >= LINNET_YUV420) {
    // The shares of red and blue in the luma, by ITU-R BT.709 and BT.601.
    const bool is_bt709 = format == LINNET_YUV420_HD || format == LINNET_YUV420_HD_FULL;
    const float red = is_bt709 ? 0.2126F : 0.299F, blue = is_bt709 ? 0.0722F : 0.114F;
    const bool is_full = format == LINNET_YUV420 || format == LINNET_YUV420_HD_FULL;
    black_ = is_full ? 0 : 16;
    luma_ = is_full ? 1 : 255.0F / 219;
    const float chroma = is_full ? 2 : 2 * 255.0F / 224, green = 1 - red - blue;
    by_u_ = {0, -chroma * (1 - blue) * blue / green, chroma * (1 - blue)};
    by_v_ = {chroma * (1 - red), -chroma * (1 - red) * red / green, 0};
  }

  Colour ToRgb(Colour pixel) const {
    const float y = (pixel[0] - black_) * luma_, u = pixel[1] - 128, v = pixel[2] - 128;
    for (int c = 0; is_yuv_ && c < 3; ++c) pixel[c] = std::clamp(y + by_u_[c] * u + by_v_[c] * v, 0.0F, 255.0F);
    return pixel;
  }

 private:
  bool is_yuv_;
  float black_, luma_;
  Colour by_u_, by_v_;
};

class Writer {
 public:
  Writer(const Layout& layout, const linnet_frame_options& options, std::byte* tensor)
      : layout_(layout), options_(options), tensor_(tensor) {
    for (int c = 0; c < 3; ++c) scales_[c] = options.deviation[c] != 0 ? 1 / options.deviation[c] : 1;
  }

  void Put(int64_t pixel, Colour colour) const {
    if (layout_.channels == 1) colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
    if (layout_.channels == 3 && options_.bgr) std::swap(colour[0], colour[2]);
    for (int c = 0; c < layout_.channels; ++c) {
      const int64_t at =
          layout_.is_planar ? int64_t{c} * layout_.width * layout_.height + pixel : pixel * layout_.channels + c;
      if (layout_.tensor.dtype == LINNET_UINT8) {
        reinterpret_cast<uint8_t*>(tensor_)[at] = static_cast<uint8_t>(std::lrint(colour[c]));
      } else {
        reinterpret_cast<float*>(tensor_)[at] = (colour[c] - options_.mean[c]) * scales_[c];
      }
    }
  }

 private:
  const Layout layout_;
  const linnet_frame_options options_;
  std::byte* tensor_;
  Colour scales_;
};

}  // namespace

Result<Picture> ConvertFrame(const linnet_frame& frame, const linnet_frame_options& options,
                             const linnet_value_info& input, Buffer& memory) {
  LINNET_TRY(CheckFrame(frame));
  LINNET_ASSIGN(Layout layout, LayoutOf(input, options));
  LINNET_ASSIGN(const Placement placement, Place(frame, options, layout));
  const auto [source, target, is_sideways] = placement;
  const int width = is_sideways ? target.height : target.width, height = is_sideways ? target.width : target.height;
  const int64_t plane_size = int64_t{width} * height;
  // The tensor, the scratch memory for scaling, the scaled planes, and the separated ones.
  const uint64_t tensor_size = (uint64_t{layout.tensor.size} + 63) / 64 * 64,
                 scratch_size = ScalingScratchSize(source.width, width, height);
  const uint64_t size = tensor_size + scratch_size + 3 * (plane_size + int64_t{source.width} * source.height);
  std::byte* tensor = memory.Reserve(std::min<uint64_t>(size, SIZE_MAX));
  std::byte* scratch = tensor + tensor_size;
  auto* scaled = reinterpret_cast<uint8_t*>(scratch + scratch_size);
  const std::array<Plane, 3> planes = Separate(frame, source, scaled + 3 * plane_size);
  for (int i = 0; i < 3; ++i) ScalePlane(planes[i], width, height, scaled + i * plane_size, scratch);

  const Writer writer(layout, options, tensor);
  const float padding = options.padding;
  const bool has_bars = target.width < layout.width || target.height < layout.height;
  for (int64_t i = 0; has_bars && i < int64_t{layout.width} * layout.height; ++i)
    writer.Put(i, {padding, padding, padding});
  const linnet_transform turning = Turning(options);
  const auto step = [&](float in_x, float in_y) {
    return static_cast<int64_t>(in_x) + static_cast<int64_t>(in_y) * width;
  };
  const uint8_t* corner = scaled + step(turning.x0 * (width - 1), turning.y0 * (height - 1));
  const int64_t right = step(turning.xx, turning.yx), down = step(turning.xy, turning.yy);
  const Colours colours(frame.format);
  for (int64_t y = 0; y < target.height; ++y) {
    for (int64_t x = 0; x < target.width; ++x) {
      const uint8_t* from = corner + (y * down + x * right);
      writer.Put((target.y + y) * layout.width + target.x + x,
                 colours.ToRgb({1.0F * from[0], 1.0F * from[plane_size], 1.0F * from[2 * plane_size]}));
    }
  }
  layout.tensor.data = tensor;
  return Picture{layout.tensor, ToFrame(turning, placement)};
}

}  // namespace linnet

#else

linnet::Result<linnet::Picture> linnet::ConvertFrame(const linnet_frame& /*frame*/,
                                                     const linnet_frame_options& /*options*/,
                                                     const linnet_value_info& /*input*/, Buffer& /*memory*/) {
  return Error(Code::kUnsupported, "this build takes no frames; build it with LINNET_LIBYUV");
}

#endif
