// ONNX Runtime's operators that Linnet does not convert, with what a user can do instead.
#include "converter/import/onnx/importer.h"

namespace linnet::converter {
namespace {

constexpr const char* kSearchAdvice = "export the decoder by itself, and run the search in the application";
constexpr const char* kOrderedAdvice = "its layout is a GPU's; convert the QDQ model that it was optimised from";
// Blocks have 8 or 16 channels, by the CPU that saved the file, which does not say which. A guess could be wrong.
constexpr const char* kBlockedAdvice =
    "its layout is one CPU's; convert the original, or save with ORT_ENABLE_EXTENDED";

const Importers kAdviceImporters{"com.microsoft",
                                 {
                                     {"BeamSearch", kSearchAdvice},
                                     {"GreedySearch", kSearchAdvice},
                                     {"QOrderedAttention", kOrderedAdvice},
                                     {"QOrderedGelu", kOrderedAdvice},
                                     {"QOrderedLayerNormalization", kOrderedAdvice},
                                     {"QOrderedMatMul", kOrderedAdvice},
                                     {"Sampling", kSearchAdvice},
                                     {"WhisperBeamSearch", kSearchAdvice},
                                 }};
const Importers kBlockedImporters{"com.microsoft.nchwc",
                                  {
                                      {"AveragePool", kBlockedAdvice},
                                      {"Conv", kBlockedAdvice},
                                      {"GlobalAveragePool", kBlockedAdvice},
                                      {"GlobalMaxPool", kBlockedAdvice},
                                      {"MaxPool", kBlockedAdvice},
                                      {"ReorderInput", kBlockedAdvice},
                                      {"ReorderOutput", kBlockedAdvice},
                                      {"Upsample", kBlockedAdvice},
                                  }};

}  // namespace
}  // namespace linnet::converter
