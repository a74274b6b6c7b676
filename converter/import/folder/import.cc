#include "converter/import/folder/import.h"

#include "converter/import/folder/chat.h"
#include "converter/import/folder/generation.h"
#include "converter/import/folder/tokenizer.h"
#include "converter/import/onnx/import.h"

namespace linnet::converter::folder {
namespace {

// Enough rows to keep the products busy, and few enough for a layer's activations to stay in L2.
constexpr uint32_t kChunkSize = 128;

// A file has a graph, so a lone tokenizer gets one that gives the size of its vocabulary.
Model VocabularySize(const tables::TokenizerT& tokenizer) {
  Model model{std::make_unique<Graph>()};
  const Value size = Constant(Integers{std::ssize(tokenizer.vocabulary->ends)});
  model.graph->SetOutputs({size});
  model.interface.outputs.push_back({"vocabulary_size", size.type()});
  return model;
}

Model ImportGraphs(const Path& folder, const GraphFiles& files, const Options& options, Report& report,
                   tables::TextT& text) {
  const Configuration configuration(folder);
  std::optional<Decoder> decoder = ImportDecoder(files, configuration.sizes(), options, report);
  if (!decoder) return ImportOnnx(files.decoder.string(), options, report, GraphUse::kInference);
  text.generation = configuration.ReadGeneration(!files.encoder.empty(), report);
  text.generation->max_chunk = kChunkSize;
  if (decoder->short_length > 1) text.generation->short_length = decoder->short_length;
  decoder->model.decoder->context = std::max(text.generation->context, text.generation->encoder_context);
  text.chat = ReadChat(folder);
  if (text.chat && text.chat->turns.empty())
    report.notes.push_back(StrCat(
        "The model takes prompts, but no chats. Linnet cannot reproduce its chat template: ", text.chat->refusal, "."));
  return std::move(decoder->model);
}

}  // namespace

bool IsMeantAsModel(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_directory(path, absent) ||
         (path.ends_with(".json") && std::filesystem::exists(path, absent));
}

Model Import(const std::string& path, const Options& options, Report& report, GraphUse /*use*/) {
  const bool is_folder = std::filesystem::is_directory(path);
  if (!is_folder && !options.variant.empty()) BadOption("only a folder has variants");
  const GraphFiles files = is_folder ? FindGraphs(path, options.variant) : GraphFiles();
  const Path tokenizer = is_folder ? Path(path) / "tokenizer.json" : Path(path);
  if (!exists(tokenizer))
    throw Failure(Code::kFile,
                  path + ": it lacks \"tokenizer.json\"; to do without a tokenizer, convert its .onnx file");
  tables::TextT text;
  text.tokenizer = ReadTokenizer(tokenizer);
  Model model = is_folder ? ImportGraphs(path, files, options, report, text) : VocabularySize(*text.tokenizer);
  flatbuffers::FlatBufferBuilder builder;
  tables::FinishTextBuffer(builder, tables::Text::Pack(builder, &text));
  model.interface.attachments.emplace_back("linnet.text",
                                           Constant(DataType_UInt8, {builder.GetSize()}, builder.GetBufferPointer()));
  return model;
}

}  // namespace linnet::converter::folder
