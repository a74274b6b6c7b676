// Any bytes as a .npy file. What is read must come back the same once it is written.
#include "cli/npy.h"
#include "fuzz/fuzzer.h"

void linnet::fuzz::Fuzz(Bytes input) {
  constexpr linnet_dtype kWanted[]{{}, LINNET_FLOAT32, LINNET_BFLOAT16, LINNET_FLOAT8_E5M2, LINNET_INT4, LINNET_LIST};
  const linnet_value_info wanted{.name = "x", .dtype = Dice(input).Among(kWanted), .rank = -1};
  std::optional<tools::Array> array;
  try {
    array = tools::ReadNpy({"the input", {input}}, wanted);
  } catch (const tools::Failure&) {
    return;
  }
  // Bytes that are not UTF-8 can be read as text, but not written.
  if (array->dtype() == LINNET_STRING) return;
  const std::string path = ScratchPath("array.npy");
  tools::WriteNpy(path, array->view());
  tools::Array again = tools::ReadNpy(tools::InputFile(path), wanted);
  Require(again.dtype() == array->dtype() && std::ranges::equal(again.view().dims(), array->view().dims()) &&
              std::ranges::equal(again.bytes(), array->bytes()),
          "an array survives writing and reading");
}
