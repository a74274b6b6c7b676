// ai.linnet.Native's models and sessions. No method allocates in C++, so no exception can reach the JVM.
#include <jni.h>

#include <array>

#include "crossing.h"

namespace linnet::java {
namespace {

// How to ask whether the thread of an interruptible run has been interrupted.
struct InterruptQuery {
  JNIEnv* env;
  jclass type;
  jmethodID method;
};

// Null during other runs, which so never call into the virtual machine.
thread_local const InterruptQuery* interrupt_query = nullptr;

int IsInterrupted(void* /*user_data*/) {
  if (!interrupt_query) return 0;
  const auto [env, type, method] = *interrupt_query;
  const bool is_interrupted = env->CallStaticBooleanMethod(type, method);
  return env->ExceptionCheck() || is_interrupted;
}

template <size_t kCount>
std::array<jint, kCount> NumbersOf(JNIEnv* env, jintArray array) {
  std::array<jint, kCount> numbers{};
  env->GetIntArrayRegion(array, 0, kCount, numbers.data());
  return numbers;
}

}  // namespace

LINNET_METHOD(jlong, loadFile, jbyteArray path) {
  linnet_model* model = nullptr;
  Succeeded(env, WithText(env, path, [&](const char* text) { return linnet_model_load_file(text, &model); }));
  return reinterpret_cast<jlong>(model);
}

LINNET_METHOD(jlong, loadBuffer, jobject buffer) {
  linnet_model* model = nullptr;
  const std::span bytes = BytesOf(env, buffer);
  Succeeded(env, linnet_model_load_buffer(bytes.data(), bytes.size(), &model));
  return reinterpret_cast<jlong>(model);
}

LINNET_METHOD(jlong, loadDescriptor, jint descriptor, jlong offset, jlong size) {
  linnet_model* model = nullptr;
  Succeeded(env, linnet_model_load_descriptor(descriptor, offset, size, &model));
  return reinterpret_cast<jlong>(model);
}

LINNET_METHOD(void, verifyChecksum, jlong model) { Succeeded(env, linnet_model_verify_checksum(ModelOf(model))); }

LINNET_METHOD(void, freeModel, jlong model) { linnet_model_free(ModelOf(model)); }

LINNET_METHOD(jint, inputCount, jlong model) { return static_cast<jint>(linnet_model_input_count(ModelOf(model))); }

LINNET_METHOD(jobject, describe, jlong model, jint role, jint index) {
  const auto find = role == kInput ? linnet_model_input : role == kOutput ? linnet_model_output : linnet_model_state;
  const linnet_value_info* info = find(ModelOf(model), index);
  if (!info) return nullptr;
  const jint dtype = info->container_count > 0 ? LINNET_LIST : info->dtype;
  return New(env, "ai/linnet/ValueInfo", "([B[BII[JFI)V", ToJava(env, info->name), ToJava(env, info->alias), dtype,
             jint{info->dtype}, ToJava(env, info->shape, info->rank), info->scale, info->zero_point);
}

LINNET_METHOD(jbyteArray, metadata, jlong model, jint index, jboolean value) {
  return ToJava(env, (value ? linnet_model_metadata_value : linnet_model_metadata_key)(ModelOf(model), index));
}

LINNET_METHOD(jbyteArray, attachment, jlong model, jint index, jboolean content) {
  const linnet_attachment* file = linnet_model_attachment(ModelOf(model), index);
  if (!file) return nullptr;
  return content ? ToJava(env, std::string_view(static_cast<const char*>(file->data), file->size))
                 : ToJava(env, file->name);
}

LINNET_METHOD(jlong, createOptions, jint threads, jboolean big_cores, jboolean float16, jbyteArray provider,
              jlongArray limits, jboolean verify_checksum, jboolean has_seed, jlong seed) {
  linnet_options* options = nullptr;
  const auto set_provider = [&](const char* name) { return linnet_options_set_provider(options, name); };
  const auto set_limits = [&] {
    std::array<jlong, LINNET_LIMIT_MILLISECONDS + 1> values{};
    env->GetLongArrayRegion(limits, 0, values.size(), values.data());
    for (size_t i = 0; i < values.size(); ++i)
      linnet_options_set_limit(options, static_cast<linnet_limit>(i), values[i]);
    return true;
  };
  if (Succeeded(env, linnet_options_create(&options)) && set_limits() &&
      Succeeded(env, linnet_options_set_interrupter(options, IsInterrupted, nullptr)) &&
      Succeeded(env, linnet_options_set_threads(options, threads)) &&
      Succeeded(env, linnet_options_set_big_cores(options, big_cores)) &&
      Succeeded(env, linnet_options_set_float16_arithmetic(options, float16)) &&
      Succeeded(env, linnet_options_set_verify_checksum(options, verify_checksum)) &&
      (!has_seed || Succeeded(env, linnet_options_set_seed(options, seed))) &&
      (!provider || Succeeded(env, WithText(env, provider, set_provider)))) {
    return reinterpret_cast<jlong>(options);
  }
  linnet_options_free(options);
  return 0;
}

LINNET_METHOD(void, freeOptions, jlong options) { linnet_options_free(OptionsOf(options)); }

LINNET_METHOD(jlong, createSession, jlong model, jlong options) {
  linnet_session* session = nullptr;
  Succeeded(env, linnet_session_create(ModelOf(model), OptionsOf(options), &session));
  return reinterpret_cast<jlong>(session);
}

LINNET_METHOD(void, freeSession, jlong session) { linnet_session_free(SessionOf(session)); }

LINNET_METHOD(jfloatArray, setFrame, jlong session, jint index, jobjectArray planes, jintArray frame_numbers,
              jintArray option_numbers, jfloatArray normalisation) {
  const std::array f = NumbersOf<9>(env, frame_numbers);
  linnet_frame frame{static_cast<linnet_pixel_format>(f[0]), f[1], f[2]};
  for (int i = 0; i < 3; ++i) {
    const std::span bytes = BytesOf(env, env->GetObjectArrayElement(planes, i));
    frame.planes[i] = {bytes.data(), bytes.size(), f[3 + 2 * i], f[4 + 2 * i]};
  }
  const auto [x, y, crop_width, crop_height, rotation, mirror, width, height, fit, padding, bgr] =
      NumbersOf<11>(env, option_numbers);
  linnet_frame_options options{x,
                               y,
                               crop_width,
                               crop_height,
                               rotation,
                               mirror,
                               width,
                               height,
                               static_cast<linnet_fit>(fit),
                               static_cast<uint8_t>(padding),
                               bgr};
  env->GetFloatArrayRegion(normalisation, 0, 3, options.mean);
  env->GetFloatArrayRegion(normalisation, 3, 3, options.deviation);
  linnet_transform t;
  if (!Succeeded(env, linnet_session_set_input_frame(SessionOf(session), index, &frame, &options, &t))) return nullptr;
  const std::array<jfloat, 9> matrix{t.xx, t.xy, t.x0, t.yx, t.yy, t.y0, 0, 0, 1};
  jfloatArray result = env->NewFloatArray(matrix.size());
  if (result) env->SetFloatArrayRegion(result, 0, matrix.size(), matrix.data());
  return result;
}

LINNET_METHOD(void, useDefault, jlong session, jint index) {
  Succeeded(env, linnet_session_use_default(SessionOf(session), index));
}

LINNET_METHOD(void, setOutput, jlong session, jint index, jobject data) {
  const std::span bytes = BytesOf(env, data);
  Succeeded(env, linnet_session_set_output(SessionOf(session), index, bytes.data(), bytes.size()));
}

LINNET_METHOD(jint, outputSize, jlong session, jint index) {
  linnet_tensor tensor;
  return Succeeded(env, linnet_session_output(SessionOf(session), index, &tensor)) ? static_cast<jint>(tensor.size) : 0;
}

LINNET_METHOD(void, prepare, jlong session, jboolean lock_memory) {
  Succeeded(env, linnet_session_prepare(SessionOf(session), lock_memory));
}

LINNET_METHOD(void, run, jlong session) { Succeeded(env, linnet_session_run(SessionOf(session))); }

LINNET_METHOD(void, runInterruptibly, jlong session) {
  jclass type = env->FindClass("ai/linnet/Native");
  const InterruptQuery query{env, type, type ? env->GetStaticMethodID(type, "isInterrupted", "()Z") : nullptr};
  if (!query.method) return;
  interrupt_query = &query;
  const linnet_status status = linnet_session_run(SessionOf(session));
  interrupt_query = nullptr;
  Succeeded(env, status);
}

LINNET_METHOD(void, resetState, jlong session) { Succeeded(env, linnet_session_reset_state(SessionOf(session))); }

LINNET_METHOD(void, truncate, jlong session, jint length) {
  Succeeded(env, linnet_session_truncate(SessionOf(session), length));
}

LINNET_METHOD(void, cancel, jlong session) { linnet_session_cancel(SessionOf(session)); }

LINNET_METHOD(void, trim, jlong session) { Succeeded(env, linnet_session_trim(SessionOf(session))); }

LINNET_METHOD(void, requireText) {
#if !LINNET_TEXT
  Throw(env, LINNET_UNSUPPORTED, "this build of Linnet has no text library; build it with -DLINNET_TEXT=ON");
#endif
}

}  // namespace linnet::java
