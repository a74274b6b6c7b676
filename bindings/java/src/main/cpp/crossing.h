// How handles, text and errors cross between Java and the C API.
#ifndef LINNET_BINDINGS_JAVA_CROSSING_H_
#define LINNET_BINDINGS_JAVA_CROSSING_H_

#include <jni.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "linnet/linnet.h"

// Defines a method of ai.linnet.Native.
#define LINNET_METHOD(Result, name, ...)                                                         \
  extern "C" JNIEXPORT Result JNICALL Java_ai_linnet_Native_##name([[maybe_unused]] JNIEnv* env, \
                                                                   jclass __VA_OPT__(, ) __VA_ARGS__)

namespace linnet::java {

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
