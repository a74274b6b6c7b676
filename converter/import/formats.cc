#include "converter/import/formats.h"

#include "converter/import/folder/import.h"
#include "converter/import/mindspore/import.h"
#include "converter/import/onnx/import.h"
#include "converter/import/tflite/import.h"

namespace linnet::converter {
namespace {

constexpr SourceFormat kFormats[]{
    {.recognizes = folder::IsMeantAsModel, .import = folder::Import, .has_variants = true},
    {.recognizes = ms::IsMeantAsModel, .import = ms::Import},
    {.recognizes = tflite::IsMeantAsModel, .import = tflite::Import, .has_signatures = true},
    // An ONNX file has no mark. Its importer says what else a file is.
    {.recognizes = [](const std::string& /*path*/) { return true; }, .import = ImportOnnx, .can_train = true},
};

}  // namespace

const SourceFormat& FormatOf(const std::string& path) {
  return *std::ranges::find_if(kFormats, [&](const SourceFormat& format) { return format.recognizes(path); });
}

}  // namespace linnet::converter
