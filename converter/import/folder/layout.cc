#include "converter/import/folder/layout.h"

#include <set>

#include "converter/import/common/given.h"
#include "converter/import/onnx/model_file.h"

namespace linnet::converter::folder {
namespace {

// A variant's suffix follows these, as in model_q4.onnx. The longer comes before one that it begins with.
constexpr char kEncoder[] = "encoder_model", kMerged[] = "decoder_model_merged",
               kWithPast[] = "decoder_with_past_model", kFirst[] = "decoder_model", kWhole[] = "model";
constexpr char kFloat32[] = "fp32";

// A file of weights that the graph names and that is not there, or nothing.
std::string MissingDataOf(const Path& graph) {
  // A larger file holds its weights, and takes long to parse.
  constexpr uintmax_t kMaxBareGraph = 16 << 20;
  try {
    for (const Path data :
         file_size(graph) > kMaxBareGraph ? std::set<std::string>() : ModelFile(graph.string()).DataPaths()) {
      if (!exists(data)) return Quoted(data.filename().string());
    }
  } catch (const Failure&) {
    // The importer says what is wrong with it.
    return "";
  }
  return "";
}

class Variants {
 public:
  explicit Variants(const Path& folder) : has_encoder_(FlagAt(ReadJson(folder / "config.json"), "is_encoder_decoder")) {
    for (const Path& place : {folder, folder / "onnx"}) {
      if (!is_directory(place)) continue;
      for (const auto& entry : std::filesystem::directory_iterator(place)) {
        if (entry.path().extension() == ".onnx" && entry.exists()) Add(entry.path());
      }
    }
  }

  GraphFiles Choose(std::string variant) {
    std::vector<std::string> complete;
    for (const auto& [name, files] : files_) {
      if (LackingIn(name).empty()) complete.push_back(name);
    }
    // Transformers.js calls it so.
    if (variant == "q8" && !files_.contains(variant)) variant = "quantized";
    const std::string choices = complete.empty()
                                    ? "no variant is complete"
                                    : "the complete variants are " + QuotedList({complete.begin(), complete.end()});
    if (variant.empty() && complete.size() > 1 && !LackingIn(kFloat32).empty())
      BadOption("it has no float32 graphs, so choose with --variant; ", choices);
    if (variant.empty())
      variant = complete.size() == 1 ? complete[0] : files_.size() == 1 ? files_.begin()->first : kFloat32;
    if (const std::string lacking = LackingIn(variant); !lacking.empty())
      throw Failure(Code::kFile, StrCat("it is a folder that lacks ", lacking, "; ", choices));
    return FilesOf(variant);
  }

 private:
  void Add(const Path& path) {
    const std::string name = path.stem().string();
    for (const std::string stem : {kEncoder, kMerged, kWithPast, kFirst, kWhole}) {
      if (name != stem && !name.starts_with(stem + "_")) continue;
      files_[name == stem ? kFloat32 : name.substr(stem.size() + 1)][stem] = path;
      has_encoder_ = has_encoder_ || stem == kEncoder;
      return;
    }
  }

  bool Has(const std::string& variant, const char* stem) const {
    return files_.contains(variant) && files_.at(variant).contains(stem);
  }

  GraphFiles FilesOf(const std::string& variant) const {
    const auto first_of = [&](std::initializer_list<const char*> stems) {
      return files_.at(variant).at(*std::ranges::find_if(stems, [&](const char* own) { return Has(variant, own); }));
    };
    if (!has_encoder_) return {.decoder = first_of({kWhole, kMerged, kWithPast})};
    return {first_of({kEncoder}), first_of({kMerged, kWithPast}), first_of({kMerged, kFirst})};
  }

  std::string LackingData(const std::string& variant) const {
    const GraphFiles files = FilesOf(variant);
    for (const Path& graph : std::set{files.encoder, files.decoder, files.first_decoder}) {
      if (std::string missing = graph.empty() ? "" : MissingDataOf(graph); !missing.empty()) return missing;
    }
    return "";
  }

  // The files' names, or nothing.
  std::string LackingIn(const std::string& variant) const {
    const auto name = [&](const char* stem) {
      return Quoted(StrCat(stem, variant == kFloat32 ? "" : "_" + variant, ".onnx"));
    };
    if (has_encoder_ && !Has(variant, kEncoder)) return name(kEncoder);
    const bool has_first = Has(variant, kFirst), has_later = Has(variant, kWithPast);
    if (Has(variant, kMerged) || (has_encoder_ ? has_first && has_later : has_later || Has(variant, kWhole)))
      return LackingData(variant);
    if (has_first || has_later) return StrCat(name(has_first ? kWithPast : kFirst), " or ", name(kMerged));
    return name(has_encoder_ ? kMerged : kWhole);
  }

  bool has_encoder_;
  // By variant and by stem.
  std::map<std::string, std::map<std::string, Path>> files_;
};

}  // namespace

GraphFiles FindGraphs(const Path& folder, const std::string& variant) {
  const Json genai = Field(ReadJson(folder / "genai_config.json"), "model");
  GraphFiles files;
  Reading(folder, [&] {
    if (genai.is_null()) return void(files = Variants(folder).Choose(variant));
    if (!variant.empty()) BadOption("a folder of ONNX Runtime GenAI has no variants");
    for (const char* part : {"encoder", "embedding", "vision", "speech"}) {
      if (genai.contains(part))
        Unsupported("of ONNX Runtime GenAI's models Linnet takes lone decoders, and this one has the part ",
                    Quoted(part));
    }
    const Path name = TextAt(Field(genai, "decoder"), "filename");
    if (name != name.filename()) Fail("genai_config.json names a graph in another folder");
    files.decoder = folder / name;
    if (!exists(files.decoder)) throw Failure(Code::kFile, "it lacks " + Quoted(name.string()));
  });
  return files;
}

}  // namespace linnet::converter::folder
