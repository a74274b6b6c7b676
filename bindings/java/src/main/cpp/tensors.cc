// ai.linnet.Native's methods that set and get tensors of numbers, of text and of other tensors.
#include <deque>
#include <string>
#include <vector>

#include "crossing.h"

namespace linnet::java {
namespace {

// Gives the local references that are made during its life back, since a long list would fill their table.
class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env) : env_(env) {
    constexpr jint kMaxReferences = 8;
    if (env->PushLocalFrame(kMaxReferences) != JNI_OK) throw std::bad_alloc();
  }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() { env_->PopLocalFrame(nullptr); }

 private:
  JNIEnv* env_;
};

linnet_tensor WithoutData(JNIEnv* env, jint dtype, jlongArray shape) {
  linnet_tensor tensor{static_cast<linnet_dtype>(dtype), env->GetArrayLength(shape)};
  env->GetLongArrayRegion(shape, 0, std::min(tensor.rank, LINNET_MAX_RANK), reinterpret_cast<jlong*>(tensor.shape));
  return tensor;
}

template <typename Elements>
linnet_tensor WithData(linnet_tensor tensor, const Elements& elements) {
  tensor.data = elements.data();
  tensor.size = std::span(elements).size_bytes();
  return tensor;
}

// Reads what Tensor.toNative makes, and owns what the result points to.
class TensorReader {
 public:
  explicit TensorReader(JNIEnv* env) : env_(env) {}

  linnet_tensor Read(jobjectArray parts) {
    jint dtype = 0;
    env_->GetIntArrayRegion(static_cast<jintArray>(env_->GetObjectArrayElement(parts, 0)), 0, 1, &dtype);
    const linnet_tensor tensor =
        WithoutData(env_, dtype, static_cast<jlongArray>(env_->GetObjectArrayElement(parts, 1)));
    jobject elements = env_->GetObjectArrayElement(parts, 2);
    if (dtype == LINNET_STRING) return WithData(tensor, ReadStrings(static_cast<jobjectArray>(elements)));
    if (dtype == LINNET_LIST) return WithData(tensor, ReadItems(static_cast<jobjectArray>(elements)));
    return WithData(tensor, BytesOf(env_, elements));
  }

 private:
  const std::vector<linnet_string>& ReadStrings(jobjectArray arrays) {
    return views_.emplace_back(ViewsOf(strings_.emplace_back(StringsOf(env_, arrays))));
  }

  const std::vector<linnet_tensor>& ReadItems(jobjectArray list) {
    std::vector<linnet_tensor>& items = items_.emplace_back(env_->GetArrayLength(list));
    for (jsize i = 0; i < LengthOf(items.size()); ++i) {
      const LocalFrame frame(env_);
      items[i] = Read(static_cast<jobjectArray>(env_->GetObjectArrayElement(list, i)));
    }
    return items;
  }

  JNIEnv* env_;
  std::deque<std::vector<std::string>> strings_;
  std::deque<std::vector<linnet_string>> views_;
  std::deque<std::vector<linnet_tensor>> items_;
};

// The next functions give null once an exception is pending.

template <typename... Arguments>
jobject CallFactory(JNIEnv* env, const char* name, const char* signature, Arguments... arguments) {
  jclass type = env->ExceptionCheck() ? nullptr : env->FindClass("ai/linnet/Tensor");
  jmethodID factory = type ? env->GetStaticMethodID(type, name, signature) : nullptr;
  jobject tensor = factory ? env->CallStaticObjectMethod(type, factory, arguments...) : nullptr;
  return env->ExceptionCheck() ? nullptr : tensor;
}

template <typename Element, typename Convert>
jobjectArray ArrayOf(JNIEnv* env, const char* type_name, const linnet_tensor& tensor, const Convert& convert) {
  const std::span elements(static_cast<const Element*>(tensor.data), tensor.size / sizeof(Element));
  jclass type = env->FindClass(type_name);
  jobjectArray array = type ? env->NewObjectArray(LengthOf(elements.size()), type, nullptr) : nullptr;
  for (jsize i = 0; array && i < LengthOf(elements.size()); ++i) {
    const LocalFrame frame(env);
    jobject element = convert(env, elements[i]);
    if (!element) return nullptr;
    env->SetObjectArrayElement(array, i, element);
  }
  return array;
}

jobject CopyToJava(JNIEnv* env, const linnet_tensor& tensor) {
  if (tensor.dtype == LINNET_LIST) {
    jobjectArray items = ArrayOf<linnet_tensor>(env, "ai/linnet/Tensor", tensor, CopyToJava);
    return CallFactory(env, "list", "([Lai/linnet/Tensor;)Lai/linnet/Tensor;", items);
  }
  if (tensor.dtype == LINNET_STRING) {
    jobjectArray strings = ArrayOf<linnet_string>(env, "[B", tensor, [](JNIEnv* env, linnet_string text) {
      return ToJava(env, std::string_view(text.data, text.size));
    });
    return CallFactory(env, "fromUtf8", "([J[[B)Lai/linnet/Tensor;", ToJava(env, tensor.shape, tensor.rank), strings);
  }
  if (tensor.size > INT32_MAX) {
    Throw(env, LINNET_UNSUPPORTED, "Java takes only tensors of under 2 GiB");
    return nullptr;
  }
  jlongArray shape = ToJava(env, tensor.shape, tensor.rank);
  // Even an empty buffer needs an address.
  void* data = const_cast<void*>(tensor.size > 0 ? tensor.data : &tensor);
  jobject view = shape ? env->NewDirectByteBuffer(data, static_cast<jlong>(tensor.size)) : nullptr;
  return CallFactory(env, "copyOf", "(I[JLjava/nio/ByteBuffer;)Lai/linnet/Tensor;", jint{tensor.dtype}, shape, view);
}

linnet_status Set(jlong session, jint role, jint index, const linnet_tensor& tensor) {
  return (role == kInput ? linnet_session_set_input : linnet_session_set_state)(SessionOf(session), index, &tensor);
}

}  // namespace

LINNET_METHOD(void, setTensor, jlong session, jint role, jint index, jint dtype, jlongArray shape, jobject data) {
  Succeeded(env, Set(session, role, index, WithData(WithoutData(env, dtype, shape), BytesOf(env, data))));
}

LINNET_METHOD(void, setTextOrList, jlong session, jint role, jint index, jobjectArray parts) {
  CallSucceeded(env, [&] { return Set(session, role, index, TensorReader(env).Read(parts)); });
}

LINNET_METHOD(jobject, getTensor, jlong session, jint role, jint index) {
  jobject copy = nullptr;
  CallSucceeded(env, [&] {
    linnet_tensor tensor;
    const linnet_status status = role == kOutput ? linnet_session_output(SessionOf(session), index, &tensor)
                                                 : linnet_session_get_state(SessionOf(session), index, &tensor);
    if (status == LINNET_OK) copy = CopyToJava(env, tensor);
    return status;
  });
  return copy;
}

}  // namespace linnet::java
