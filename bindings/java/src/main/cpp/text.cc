// ai.linnet.Native's tokenizers and generators.
#include "linnet/text.h"

#include <string>
#include <vector>

#include "crossing.h"

namespace linnet::java {
namespace {

linnet_tokenizer* TokenizerOf(jlong handle) { return reinterpret_cast<linnet_tokenizer*>(handle); }
linnet_generator* GeneratorOf(jlong handle) { return reinterpret_cast<linnet_generator*>(handle); }

std::vector<int32_t> IdsOf(JNIEnv* env, jintArray array) {
  const jsize count = env->GetArrayLength(array);
  std::vector<int32_t> ids(count);
  env->GetIntArrayRegion(array, 0, count, reinterpret_cast<jint*>(ids.data()));
  return ids;
}

jintArray IdsToJava(JNIEnv* env, const int32_t* ids, size_t count) {
  jintArray array = env->ExceptionCheck() ? nullptr : env->NewIntArray(LengthOf(count));
  if (array) env->SetIntArrayRegion(array, 0, LengthOf(count), reinterpret_cast<const jint*>(ids));
  return array;
}

}  // namespace

LINNET_METHOD(jlong, createTokenizer, jlong model) {
  linnet_tokenizer* tokenizer = nullptr;
  Succeeded(env, linnet_tokenizer_create(ModelOf(model), &tokenizer));
  return reinterpret_cast<jlong>(tokenizer);
}

LINNET_METHOD(void, freeTokenizer, jlong tokenizer) { linnet_tokenizer_free(TokenizerOf(tokenizer)); }

LINNET_METHOD(jintArray, encode, jlong tokenizer, jbyteArray text, jint flags) {
  const int32_t* ids = nullptr;
  size_t count = 0;
  const auto encode = [&] {
    const std::string copy = StringOf(env, text);
    return linnet_tokenizer_encode(TokenizerOf(tokenizer), copy.data(), copy.size(), flags, &ids, &count);
  };
  return CallSucceeded(env, encode) ? IdsToJava(env, ids, count) : nullptr;
}

LINNET_METHOD(jbyteArray, decode, jlong tokenizer, jintArray ids, jboolean keep_special_tokens) {
  linnet_string text{};
  const auto decode = [&] {
    const std::vector copy = IdsOf(env, ids);
    return linnet_tokenizer_decode(TokenizerOf(tokenizer), copy.data(), copy.size(), keep_special_tokens, &text);
  };
  return CallSucceeded(env, decode) ? ToJava(env, std::string_view(text.data, text.size)) : nullptr;
}

LINNET_METHOD(jlong, createGenerator, jlong model, jlong options) {
  linnet_generator* generator = nullptr;
  Succeeded(env, linnet_generator_create(ModelOf(model), OptionsOf(options), &generator));
  return reinterpret_cast<jlong>(generator);
}

LINNET_METHOD(void, freeGenerator, jlong generator) { linnet_generator_free(GeneratorOf(generator)); }

LINNET_METHOD(void, resetSettings, jlong generator) {
  Succeeded(env, linnet_generator_reset_settings(GeneratorOf(generator)));
}

LINNET_METHOD(void, set, jlong generator, jbyteArray name, jdouble value) {
  CallSucceeded(env, [&] { return linnet_generator_set(GeneratorOf(generator), StringOf(env, name).c_str(), value); });
}

LINNET_METHOD(void, setStops, jlong generator, jobjectArray strings, jintArray ids) {
  CallSucceeded(env, [&] {
    const std::vector texts = StringsOf(env, strings);
    const std::vector tokens = IdsOf(env, ids);
    const std::vector views = ViewsOf(texts);
    return linnet_generator_set_stops(GeneratorOf(generator), views.data(), views.size(), tokens.data(), tokens.size());
  });
}

LINNET_METHOD(void, setLanguage, jlong generator, jbyteArray language) {
  CallSucceeded(env,
                [&] { return linnet_generator_set_language(GeneratorOf(generator), StringOf(env, language).c_str()); });
}

LINNET_METHOD(void, start, jlong generator, jbyteArray prompt) {
  CallSucceeded(env, [&] {
    const std::string copy = StringOf(env, prompt);
    return linnet_generator_start(GeneratorOf(generator), copy.data(), copy.size());
  });
}

LINNET_METHOD(void, startChat, jlong generator, jobjectArray roles, jobjectArray contents) {
  CallSucceeded(env, [&] {
    const std::vector names = StringsOf(env, roles), texts = StringsOf(env, contents);
    std::vector<linnet_message> messages(names.size());
    for (size_t i = 0; i < messages.size(); ++i) messages[i] = {names[i].c_str(), {texts[i].data(), texts[i].size()}};
    return linnet_generator_start_chat(GeneratorOf(generator), messages.data(), messages.size());
  });
}

LINNET_METHOD(void, startSpeech, jlong generator, jfloatArray samples, jint sample_rate) {
  CallSucceeded(env, [&] {
    const jsize count = env->GetArrayLength(samples);
    std::vector<float> copy(count);
    env->GetFloatArrayRegion(samples, 0, count, copy.data());
    return linnet_generator_start_speech(GeneratorOf(generator), copy.data(), copy.size(), sample_rate);
  });
}

LINNET_METHOD(jobject, next, jlong generator) {
  const linnet_piece* piece = nullptr;
  if (!Succeeded(env, linnet_generator_next(GeneratorOf(generator), &piece)) || !piece) return nullptr;
  return New(env, "ai/linnet/Segment", "([BDD)V", ToJava(env, std::string_view(piece->text.data, piece->text.size)),
             piece->start, piece->end);
}

LINNET_METHOD(void, cancelAnswer, jlong generator) { Succeeded(env, linnet_generator_cancel(GeneratorOf(generator))); }

LINNET_METHOD(jobject, answer, jlong generator) {
  const linnet_answer& answer = *linnet_generator_answer(GeneratorOf(generator));
  return New(env, "ai/linnet/Answer", "([II[IDD[BZ)V", IdsToJava(env, answer.prompt_ids, answer.prompt_count),
             LengthOf(answer.reused_count), IdsToJava(env, answer.ids, answer.count), answer.prompt_seconds,
             answer.decoding_seconds, ToJava(env, answer.language), answer.is_cut_off != 0);
}

}  // namespace linnet::java
