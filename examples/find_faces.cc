// Draws a box around each face in a camera's frame.
//
//   find_faces ultraface.lnt FRAME.nv21 WIDTH HEIGHT ROTATION OUT.png
//
// The model is models/onnx/version-RFB-320.onnx of github.com/Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB. The
// frame is NV21, as Android's cameras give it, and ROTATION is the degrees clockwise that turn it upright.
#include <stb_image_write.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <linnet/linnet.hpp>
#include <vector>

namespace {

constexpr float kInputWidth = 320, kInputHeight = 240, kMinScore = 0.7F, kMaxOverlap = 0.3F;

struct Face {
  float Area() const { return std::max(right - left, 0.0F) * std::max(bottom - top, 0.0F); }

  float score, left, top, right, bottom;
};

float Overlap(const Face& a, const Face& b) {
  const float shared = Face{0, std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                            std::min(a.bottom, b.bottom)}
                           .Area();
  return shared / (a.Area() + b.Area() - shared);
}

// The model gives the scores of the background and of a face, and two corners from 0 to 1.
std::vector<Face> Decode(std::span<const float> scores, std::span<const float> corners, const linnet_transform& t) {
  std::vector<Face> candidates, faces;
  for (size_t i = 0; i < std::min(scores.size() / 2, corners.size() / 4); ++i) {
    const auto in_frame = [&](size_t corner) {
      const float x = corners[4 * i + 2 * corner] * kInputWidth, y = corners[4 * i + 2 * corner + 1] * kInputHeight;
      return std::pair(t.xx * x + t.xy * y + t.x0, t.yx * x + t.yy * y + t.y0);
    };
    const auto [x0, y0] = in_frame(0);
    const auto [x1, y1] = in_frame(1);
    const Face face{scores[2 * i + 1], std::min(x0, x1), std::min(y0, y1), std::max(x0, x1), std::max(y0, y1)};
    if (face.score > kMinScore && face.Area() > 0) candidates.push_back(face);
  }
  std::ranges::sort(candidates, std::greater(), &Face::score);
  for (const Face& face : candidates) {
    if (std::ranges::all_of(faces, [&](const Face& other) { return Overlap(face, other) < kMaxOverlap; }))
      faces.push_back(face);
  }
  return faces;
}

linnet::Expected<std::vector<Face>> Detect(const char* path, const linnet_frame& frame, int rotation) {
  const auto model = linnet::Model::Load(path);
  if (!model) return {model};
  auto session = linnet::Session::Create(*model, {.threads = 2, .big_cores = true});
  if (!session) return {session};
  linnet_frame_options options{};
  options.rotation = rotation;
  options.fit = LINNET_FIT_LETTERBOX;
  std::ranges::fill(options.mean, 127);
  std::ranges::fill(options.deviation, 128);
  const auto to_frame = session->SetInputFrame(0, frame, options);
  if (!to_frame) return {to_frame};
  if (const auto ran = session->Run(); !ran) return {ran};
  const auto scores = session->Output("scores"), boxes = session->Output("boxes");
  if (!scores || !boxes) return {scores ? boxes : scores};
  return {{}, Decode(scores->values<float>(), boxes->values<float>(), *to_frame)};
}

// In white, on the plane of brightness.
void Draw(const Face& face, int width, int height, std::span<uint8_t> luma) {
  const auto within = [](float place, int size) { return static_cast<int>(std::clamp<float>(place, 0, size - 1)); };
  const int left = within(face.left, width), right = within(face.right, width), top = within(face.top, height),
            bottom = within(face.bottom, height);
  for (int x = left; x <= right; ++x) luma[top * width + x] = luma[bottom * width + x] = 255;
  for (int y = top; y <= bottom; ++y) luma[y * width + left] = luma[y * width + right] = 255;
  std::printf("face %.2f: %d %d %d %d\n", face.score, left, top, right, bottom);
}

int Fail(const std::string& message) {
  std::fprintf(stderr, "error: %s\n", message.c_str());
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) {
    std::fprintf(stderr, "usage: find_faces ultraface.lnt FRAME.nv21 WIDTH HEIGHT ROTATION OUT.png\n");
    return 2;
  }
  for (const char* input : {argv[1], argv[2]}) {
    if (std::error_code absent; std::filesystem::equivalent(input, argv[6], absent))
      return Fail(std::string("the picture would replace ") + input + "; choose another name");
  }
  std::ifstream file(argv[2], std::ios::binary);
  std::vector<uint8_t> bytes{std::istreambuf_iterator(file), {}};
  const int width = std::atoi(argv[3]), height = std::atoi(argv[4]);
  const size_t luma = size_t{1} * width * height;
  if (width < 2 || height < 2 || bytes.size() != luma + luma / 2) return Fail("that is no NV21 frame of that size");
  // V and U take turns after the luma.
  const linnet_plane y{bytes.data(), luma, width, 1}, u{&bytes[luma + 1], luma / 2 - 1, width, 2},
      v{&bytes[luma], luma / 2 - 1, width, 2};
  const auto faces = Detect(argv[1], {LINNET_YUV420, width, height, {y, u, v}}, std::atoi(argv[5]));
  if (!faces) return Fail(faces.message());
  for (const Face& face : *faces) Draw(face, width, height, bytes);
  return stbi_write_png(argv[6], width, height, 1, bytes.data(), width) != 0 ? 0 : Fail("cannot write the picture");
}
