// linnet generate
#include <cstdio>
#include <iostream>

#include "cli/commands.h"
#include "cli/wav.h"
#include "common/text.h"
#include "linnet/text.hpp"

namespace linnet::tools {
namespace {

// A model could write what a terminal takes for a command.
void PrintAsText(std::string_view text) {
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\n\t"), text.size());
    std::fputs((Visible(text.substr(0, end)) + std::string(text.substr(end, 1))).c_str(), stdout);
  }
  std::fflush(stdout);
}

void PrintSpeed(const linnet_answer& answer, bool is_speech) {
  const size_t read = answer.prompt_count - answer.reused_count;
  if (is_speech)
    std::fprintf(stderr, "(listened in %.2f s", answer.prompt_seconds);
  else
    std::fprintf(stderr, "(read %zu tokens in %.2f s", read, answer.prompt_seconds);
  std::fprintf(stderr, "; wrote %zu", answer.count);
  if (answer.decoding_seconds > 0)
    std::fprintf(stderr, ", %.1f tokens a second", static_cast<double>(answer.count - 1) / answer.decoding_seconds);
  std::fputs(answer.is_cut_off != 0 ? "; cut off)\n" : ")\n", stderr);
}

std::string PrintAnswer(Generator& generator, const GenerateArguments& arguments) {
  std::string whole;
  while (const linnet_piece* piece = Take(generator.Next())) {
    const std::string_view text(piece->text.data, piece->text.size);
    if (arguments.timestamps) std::printf("%s[%.2f to %.2f]", whole.empty() ? "" : "\n", piece->start, piece->end);
    PrintAsText(text);
    whole += text;
  }
  PrintAsText("\n");
  if (!arguments.quiet) PrintSpeed(generator.answer(), !arguments.audio.empty());
  return whole;
}

void Chat(Generator& generator, const GenerateArguments& arguments) {
  std::vector<Message> first;
  if (arguments.system) first.push_back({"system", *arguments.system});
  std::vector<Message> messages = first;
  // A model that cannot chat says so before anything is typed.
  messages.push_back({"user", "Hello"});
  Check(generator.StartChat(messages));
  messages = first;
  if (!arguments.quiet) std::fputs("/reset starts over, and Ctrl-D ends.\n", stderr);
  for (std::string line; std::fputs(arguments.quiet ? "" : "> ", stderr), std::getline(std::cin, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line == "/reset") messages = first;
    if (line == "/reset" || line.empty()) continue;
    messages.push_back({"user", line});
    if (const Outcome started = generator.StartChat(messages); !started) {
      std::fprintf(stderr, "error: %s\n", Visible(started.message()).c_str());
      messages.pop_back();
    } else {
      messages.push_back({"assistant", PrintAnswer(generator, arguments)});
    }
  }
}

}  // namespace

void GenerateCommand(const GenerateArguments& arguments) {
  const Audio audio = arguments.audio.empty() ? Audio() : ReadWav(InputFile(arguments.audio));
  Generator generator = Take(Generator::Create(Take(Model::Load(arguments.model)), arguments.session));
  const auto check_usage = [](const Outcome& outcome) {
    if (!outcome) FailUsage(outcome.message());
  };
  for (const auto& [name, value] : arguments.settings) {
    if (value) check_usage(generator.Set(name, *value));
  }
  check_usage(generator.SetStops(arguments.stops));
  Check(generator.Set("timestamps", arguments.timestamps ? 1 : 0));
  if (arguments.translate) Check(generator.Set("translate", 1));
  Check(generator.SetLanguage(arguments.language));
  if (!arguments.prompt && arguments.audio.empty()) return Chat(generator, arguments);
  Check(arguments.prompt ? generator.Start(*arguments.prompt)
                         : generator.StartSpeech(audio.samples, audio.sample_rate));
  PrintAnswer(generator, arguments);
}

}  // namespace linnet::tools
