#include "values.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/status.h"
#include "nnacl/ops/common/representable.h"

namespace linnet::python {
namespace {

constexpr linnet_dtype kAnyDtype{};

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }
nb::handle AsHandle(PyArray_Descr* descr) { return reinterpret_cast<PyObject*>(descr); }

// NumPy's constructors take over a reference to the dtype.
PyArray_Descr* NewReference(PyArray_Descr* descr) {
  AsHandle(descr).inc_ref();
  return descr;
}

// Kept for the life of the process.
PyArray_Descr* DescrOf(linnet_dtype dtype) {
  static std::array<PyArray_Descr*, LINNET_LIST> known{};
  PyArray_Descr*& descr = known.at(dtype);
  if (descr == nullptr) {
    const char* name = dtype == LINNET_STRING ? "object" : linnet_dtype_name(dtype);
    const nb::object type = dtype < LINNET_BFLOAT16 ? ToText(name) : nb::module_::import_("ml_dtypes").attr(name);
    if (PyArray_DescrConverter(type.ptr(), &descr) == 0) throw nb::python_error();
  }
  return descr;
}

[[noreturn]] void Refuse(const linnet_value_info& info, const std::string& problem) {
  Raise(StrCat("input ", Quoted(info.name), " ", problem));
}

linnet_dtype DtypeOf(PyArray_Descr* descr, const linnet_value_info& info) {
  if (info.dtype != kAnyDtype && descr == DescrOf(info.dtype)) return info.dtype;
  if (descr->type_num == NPY_DOUBLE) return LINNET_FLOAT64;
  if (std::string_view("OSUT").find(descr->kind) != std::string_view::npos) return LINNET_STRING;
  const std::string name = FromText(AsHandle(descr).attr("name"));
  for (int number = LINNET_FLOAT32; number < LINNET_LIST; ++number) {
    const auto dtype = static_cast<linnet_dtype>(number);
    if (name == linnet_dtype_name(dtype)) return dtype;
  }
  Refuse(info, StrCat("has type ", name, ", which no model takes"));
}

bool IsListOrTuple(nb::handle value) { return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()); }

nb::object ToArray(nb::handle value, const linnet_value_info& info) {
  if (PyArray_Check(value.ptr())) return nb::borrow(value);
  // NumPy's own text types would drop the zeros at a text's end, and spell out any number among the texts.
  const bool is_text = info.dtype == LINNET_STRING;
  PyObject* array =
      PyArray_FromAny(value.ptr(), is_text ? NewReference(DescrOf(LINNET_STRING)) : nullptr, 0, 0, 0, nullptr);
  if (array == nullptr) Refuse(info, "is no array: " + FromText(nb::str(nb::python_error().value())));
  nb::object natural = nb::steal(array);
  if (info.dtype != LINNET_UINT64 || !PyArray_ISFLOAT(AsArray(natural))) return natural;
  // NumPy makes floats of a list with integers both below 2^63 and above.
  const nb::object exact = Steal(PyArray_FromAny(value.ptr(), PyArray_DescrFromType(NPY_OBJECT), 0, 0, 0, nullptr));
  for (const nb::handle number : exact.attr("flat")) {
    if (!PyLong_CheckExact(number.ptr()) || number < nb::int_(0)) return natural;
  }
  return exact.attr("astype")("uint64");
}

// Python's own numbers have no width, so they take the model's, unless they are floats and it is not. float64 is
// NumPy's default, so it serves for float32.
bool TakesModelsType(nb::handle value, PyArrayObject* array, const linnet_value_info& info) {
  if (info.dtype == kAnyDtype) return false;
  PyArray_Descr* natural = PyArray_DESCR(array);
  PyArray_Descr* wanted = DescrOf(info.dtype);
  if (natural->type_num == NPY_DOUBLE && info.dtype == LINNET_FLOAT32) return true;
  if (!PyLong_CheckExact(value.ptr()) && !PyFloat_CheckExact(value.ptr()) && !IsListOrTuple(value)) return false;
  if (PyArray_SIZE(array) == 0) return true;
  return PyDataType_ISINTEGER(natural) ? PyDataType_ISINTEGER(wanted) || PyDataType_ISFLOAT(wanted)
                                       : PyDataType_ISFLOAT(natural) && PyDataType_ISFLOAT(wanted);
}

// Contiguous, aligned and in the machine's byte order. It is the same array if that is so already.
nb::object AsPlain(nb::handle array, linnet_dtype dtype) {
  return Steal(
      PyArray_FromArray(AsArray(array), NewReference(DescrOf(dtype)), NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST));
}

// To NumPy any byte but 0 is true, and Pillow's masks hold 255. Most kernels take only 1.
nb::object WithPlainBools(const nb::object& plain) {
  const std::span bytes(static_cast<const uint8_t*>(PyArray_DATA(AsArray(plain))), PyArray_SIZE(AsArray(plain)));
  // A mask may be as large as an image, so it is read in vectors, and as four streams, which memory serves faster.
  using Vector [[gnu::vector_size(16)]] = uint64_t;
  const size_t quarter = bytes.size() / sizeof(Vector) / 4;
  const auto load = [&](size_t index) {
    Vector vector;
    std::memcpy(&vector, &bytes[index * sizeof vector], sizeof vector);
    return vector;
  };
  Vector seen{};
  for (size_t i = quarter; i-- > 0;)
    seen |= (load(i) | load(quarter + i)) | (load(2 * quarter + i) | load(3 * quarter + i));
  uint64_t bits = seen[0] | seen[1];
  for (const uint8_t byte : bytes.subspan(4 * quarter * sizeof(Vector))) bits |= byte;
  return (bits & ~0x0101'0101'0101'0101U) == 0 ? plain : AsPlain(plain.attr("view")("uint8"), LINNET_BOOL);
}

// NumPy's casts wrap around and overflow.
void CheckRepresentable(nb::handle plain, linnet_dtype dtype, const linnet_value_info& info) {
  const std::array<int64_t, 1> count{PyArray_SIZE(AsArray(plain))};
  const std::optional<int64_t> index =
      nnacl::FindUnrepresentable(nnacl::MakeTensor(static_cast<DataType>(dtype), count, PyArray_DATA(AsArray(plain))),
                                 static_cast<DataType>(info.dtype));
  if (!index) return;
  Refuse(info, StrCat("has type ", linnet_dtype_name(info.dtype), ", which cannot hold ",
                      FromText(nb::str(plain.attr("item")(*index)))));
}

TensorView ViewOf(PyArrayObject* array, linnet_dtype dtype, const void* data) {
  TensorView tensor(dtype, {}, data, PyArray_SIZE(array) * linnet_dtype_size(dtype));
  tensor.rank = PyArray_NDIM(array);
  std::copy_n(PyArray_DIMS(array), tensor.dims().size(), tensor.shape);
  return tensor;
}

std::span<PyObject*> ObjectsOf(PyArrayObject* array) {
  return {static_cast<PyObject**>(PyArray_DATA(array)), static_cast<size_t>(PyArray_SIZE(array))};
}

}  // namespace

void ImportNumPy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

void Loans::Clear() {
  objects_.clear();
  strings_.clear();
  lists_.clear();
}

TensorView Loans::Lend(nb::handle value, const std::string& name) {
  return Lend(value, linnet_value_info{.name = name.c_str(), .dtype = kAnyDtype});
}

TensorView Loans::Lend(nb::handle value, const linnet_value_info& info, Containers containers, bool takes_any_truth) {
  if (!containers.empty()) {
    std::vector<linnet_tensor>& items = lists_.emplace_back();
    if (containers[0] == LINNET_CONTAINER_OPTIONAL) {
      if (!value.is_none()) items.push_back(Lend(value, info, containers.subspan(1)));
    } else if (IsListOrTuple(value)) {
      for (const nb::handle item : value) items.push_back(Lend(item, info, containers.subspan(1)));
    } else {
      Refuse(info, StrCat("has type ", Py_TYPE(value.ptr())->tp_name, ", but the model takes a list of arrays"));
    }
    return {items, {std::ssize(items)}};
  }
  if (value.is_none()) Refuse(info, "is None, but the model takes an array");
  const nb::object given = ToArray(value, info);
  linnet_dtype dtype = DtypeOf(PyArray_DESCR(AsArray(given)), info);
  nb::object plain = AsPlain(given, dtype);
  if (dtype != info.dtype && TakesModelsType(value, AsArray(plain), info)) {
    CheckRepresentable(plain, dtype, info);
    dtype = info.dtype;
    plain = AsPlain(plain, dtype);
  }
  if (dtype == LINNET_BOOL && !takes_any_truth) plain = WithPlainBools(plain);
  objects_.push_back(plain);
  return dtype == LINNET_STRING ? LendStrings(plain, info)
                                : ViewOf(AsArray(plain), dtype, PyArray_DATA(AsArray(plain)));
}

TensorView Loans::LendStrings(nb::handle array, const linnet_value_info& info) {
  std::vector<linnet_string>& strings = strings_.emplace_back();
  for (PyObject* element : ObjectsOf(AsArray(array))) {
    if (element == nullptr || !(PyBytes_Check(element) || PyUnicode_Check(element))) {
      Refuse(info, "is an array of objects that are neither str nor bytes");
    }
    const nb::bytes bytes(PyBytes_Check(element)
                              ? nb::borrow(element)
                              : Steal(PyUnicode_AsEncodedString(element, nullptr, "surrogateescape")));
    objects_.push_back(bytes);
    strings.push_back({bytes.c_str(), bytes.size()});
  }
  return ViewOf(AsArray(array), LINNET_STRING, strings.data());
}

nb::object ToPython(const TensorView& tensor, Containers containers) {
  if (tensor.dtype == LINNET_LIST) {
    const Containers inner = containers.empty() ? containers : containers.subspan(1);
    nb::list items;
    for (const linnet_tensor& item : tensor.values<linnet_tensor>()) items.append(ToPython(item, inner));
    if (containers.empty() || containers[0] == LINNET_CONTAINER_LIST) return items;
    return items.empty() ? nb::none() : nb::object(items[0]);
  }
  std::array<npy_intp, LINNET_MAX_RANK> shape{};
  std::copy_n(tensor.shape, tensor.rank, shape.begin());
  nb::object array = Steal(PyArray_Empty(tensor.rank, shape.data(), NewReference(DescrOf(tensor.dtype)), 0));
  if (tensor.dtype == LINNET_STRING) {
    const linnet_string* string = tensor.values<linnet_string>().data();
    for (PyObject*& element : ObjectsOf(AsArray(array))) {
      Py_SETREF(element, ToText({string->data, string->size}).release().ptr());
      ++string;
    }
  } else if (tensor.size > 0) {
    std::memcpy(PyArray_DATA(AsArray(array)), tensor.data, tensor.size);
  }
  return array;
}

std::span<std::byte> ResultMemory::Offer() {
  // A large input starts just after a page does. Were the result a little further into its page, each load would seem
  // to depend on a store just before it.
  constexpr size_t kMinSize = 32 << 10, kPage = 4096;
  if (wanted_size_ < kMinSize) return offer_ = {};
  const auto serves = [&](const nb::object& block) {
    const size_t size = block && Py_REFCNT(block.ptr()) == 1 ? PyArray_SIZE(AsArray(block)) : 0;
    return size >= wanted_size_ + kPage && size <= 2 * wanted_size_;
  };
  if (!serves(blocks_[0])) std::swap(blocks_[0], blocks_[1]);
  if (!serves(blocks_[0])) {
    // An output that has grown, as a KV cache does, will go on.
    auto size = static_cast<npy_intp>(wanted_size_ + (wanted_size_ > last_size_ ? wanted_size_ / 4 : 0) + kPage);
    blocks_[0] = Steal(PyArray_SimpleNew(1, &size, NPY_UINT8));
  }
  void* start = PyArray_DATA(AsArray(blocks_[0]));
  size_t room = PyArray_SIZE(AsArray(blocks_[0]));
  std::align(kPage, wanted_size_, start, room);
  return offer_ = {static_cast<std::byte*>(start), room};
}

nb::object ResultMemory::Adopt(const TensorView& tensor, Containers containers) {
  const size_t size = tensor.dtype == LINNET_LIST || tensor.dtype == LINNET_STRING ? 0 : tensor.size;
  wanted_size_ = size + (last_size_ > 0 && size > last_size_ ? std::min(size - last_size_, size / 4) : 0);
  last_size_ = size;
  // An output that is asked for twice gives two arrays, and a small one must not hold on to a large block.
  const std::span<std::byte> offer = std::exchange(offer_, {});
  if (size == 0 || tensor.data != offer.data() || 2 * size < offer.size()) return ToPython(tensor, containers);
  std::array<npy_intp, LINNET_MAX_RANK> shape{};
  std::copy_n(tensor.shape, tensor.rank, shape.begin());
  nb::object array = Steal(PyArray_NewFromDescr(&PyArray_Type, NewReference(DescrOf(tensor.dtype)), tensor.rank,
                                                shape.data(), nullptr, offer.data(), NPY_ARRAY_CARRAY, nullptr));
  if (PyArray_SetBaseObject(AsArray(array), blocks_[0].inc_ref().ptr()) < 0) throw nb::python_error();
  return array;
}

}  // namespace linnet::python
