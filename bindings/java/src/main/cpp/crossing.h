// How handles, text and errors cross between Java and the C API.
#ifndef LINNET_BINDINGS_JAVA_CROSSING_H_
#define LINNET_BINDINGS_JAVA_CROSSING_H_

#include <jni.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linnet/linnet.h"

// Defines a method of ai.linnet.Native.
#define LINNET_METHOD(Result, name, ...)                                                         \
  extern "C" JNIEXPORT Result JNICALL Java_ai_linnet_Native_##name([[maybe_unused]] JNIEnv* env, \
                                                                   jclass __VA_OPT__(, ) __VA_ARGS__)

namespace linnet::java {

enum Role : jint { kInput, kOutput, kState };

inline linnet_session* SessionOf(jlong handle) { return reinterpret_cast<linnet_session*>(handle); }
inline linnet_model* ModelOf(jlong handle) { return reinterpret_cast<linnet_model*>(handle); }
inline linnet_options* OptionsOf(jlong handle) { return reinterpret_cast<linnet_options*>(handle); }

// A size beyond an array's becomes one that the virtual machine refuses.
inline jsize LengthOf(size_t size) { return static_cast<jsize>(std::min<size_t>(size, INT32_MAX)); }

// These give null once an exception is pending, since JNI allows next to no call then.
inline jbyteArray ToJava(JNIEnv* env, std::string_view data) {
  const jsize size = LengthOf(data.size());
  jbyteArray bytes = env->ExceptionCheck() ? nullptr : env->NewByteArray(size);
  if (bytes) env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(data.data()));
  return bytes;
}

inline jbyteArray ToJava(JNIEnv* env, const char* text) { return text ? ToJava(env, std::string_view(text)) : nullptr; }

inline jlongArray ToJava(JNIEnv* env, const int64_t* shape, int32_t rank) {
  jlongArray sizes = rank >= 0 && !env->ExceptionCheck() ? env->NewLongArray(rank) : nullptr;
  if (sizes) env->SetLongArrayRegion(sizes, 0, rank, reinterpret_cast<const jlong*>(shape));
  return sizes;
}

template <typename... Arguments>
jobject New(JNIEnv* env, const char* name, const char* signature, Arguments... arguments) {
  jclass type = env->ExceptionCheck() ? nullptr : env->FindClass(name);
  jmethodID constructor = type ? env->GetMethodID(type, "<init>", signature) : nullptr;
  return constructor ? env->NewObject(type, constructor, arguments...) : nullptr;
}

inline void Throw(JNIEnv* env, linnet_status status, const char* message) {
  if (jobject error = New(env, "ai/linnet/LinnetException", "(I[B)V", jint{status}, ToJava(env, message)))
    env->Throw(static_cast<jthrowable>(error));
}

inline bool Succeeded(JNIEnv* env, linnet_status status) {
  if (status != LINNET_OK) Throw(env, status, linnet_last_error());
  return status == LINNET_OK;
}

// Like Succeeded, for a call that copies its arguments and so may run out of memory.
template <typename Call>
bool CallSucceeded(JNIEnv* env, const Call& call) {
  try {
    return Succeeded(env, call());
  } catch (const std::bad_alloc&) {
    Throw(env, LINNET_OUT_OF_MEMORY, "out of memory");
    return false;
  }
}

inline std::string StringOf(JNIEnv* env, jbyteArray array) {
  const jsize size = env->GetArrayLength(array);
  std::string text(size, '\0');
  env->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(text.data()));
  return text;
}

inline std::vector<std::string> StringsOf(JNIEnv* env, jobjectArray arrays) {
  std::vector<std::string> strings;
  for (jsize i = 0; i < env->GetArrayLength(arrays); ++i) {
    jobject array = env->GetObjectArrayElement(arrays, i);
    strings.push_back(StringOf(env, static_cast<jbyteArray>(array)));
    // A long array would fill the table of local references.
    env->DeleteLocalRef(array);
  }
  return strings;
}

inline std::vector<linnet_string> ViewsOf(const std::vector<std::string>& strings) {
  std::vector<linnet_string> views(strings.size());
  for (size_t i = 0; i < views.size(); ++i) views[i] = {strings[i].data(), strings[i].size()};
  return views;
}

inline std::span<std::byte> BytesOf(JNIEnv* env, jobject buffer) {
  if (!buffer) return {};
  return {static_cast<std::byte*>(env->GetDirectBufferAddress(buffer)),
          static_cast<size_t>(env->GetDirectBufferCapacity(buffer))};
}

// The bytes end with a zero.
template <typename Use>
linnet_status WithText(JNIEnv* env, jbyteArray text, const Use& use) {
  jbyte* bytes = env->GetByteArrayElements(text, nullptr);
  if (!bytes) return LINNET_OUT_OF_MEMORY;
  const linnet_status status = use(reinterpret_cast<const char*>(bytes));
  env->ReleaseByteArrayElements(text, bytes, JNI_ABORT);
  return status;
}

}  // namespace linnet::java

#endif  // LINNET_BINDINGS_JAVA_CROSSING_H_
