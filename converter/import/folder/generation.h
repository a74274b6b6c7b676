// Reads a folder's settings for generation.
#ifndef CONVERTER_IMPORT_FOLDER_GENERATION_H_
#define CONVERTER_IMPORT_FOLDER_GENERATION_H_

#include "converter/import/folder/decoder.h"
#include "converter/import/folder/unicode.h"

namespace linnet::converter::folder {

class Configuration {
 public:
  explicit Configuration(const Path& folder);

  DecoderSizes sizes() const;
  // Notes the settings that Linnet does without.
  std::unique_ptr<tables::GenerationT> ReadGeneration(bool has_encoder, Report& report) const;

 private:
  bool is_speech() const { return Field(settings_, "model_type") == "whisper"; }
  uint32_t Context(std::initializer_list<const char*> names) const;
  std::unique_ptr<tables::SpeechT> ReadSpeech(Report& report) const;

  const Path folder_;
  // Of all the files together.
  Json settings_ = Json::object();
};

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_GENERATION_H_
