#include "cli/npy.h"

#include <bit>
#include <cstring>
#include <filesystem>

namespace linnet::tools {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

// NumPy's letter for a type; 'V', which is bare bytes, for those that it lacks.
char KindOf(linnet_dtype dtype) {
  if (dtype >= LINNET_BFLOAT16) return 'V';
  // The other names start with that letter: bool, int8, uint8, float16.
  return dtype == LINNET_STRING ? 'U' : linnet_dtype_name(dtype)[0];
}

struct Header {
  std::string_view descr;
  bool big_endian;
  char kind;
  // In bytes.
  size_t item_size;
  bool fortran_order;
  Shape shape;
  std::string_view data;
};

[[noreturn]] void FailDamaged(const InputFile& file) { Fail(file.name(), " has a damaged .npy header; save it again"); }

// The header is a Python dict literal. This gives what follows a key's colon.
std::string_view ValueOf(std::string_view dict, std::string_view key, const InputFile& file) {
  const size_t colon = dict.find(':', dict.find(key));
  if (colon == std::string_view::npos) FailDamaged(file);
  return Trim(dict.substr(colon + 1));
}

void ReadType(std::string_view value, const InputFile& file, Header& header) {
  if (value.starts_with('[')) Fail(file.name(), " holds a structured array; save one of its fields");
  const size_t end = value.find_first_of("'\"", 1);
  if (end == std::string_view::npos || end < 3) FailDamaged(file);
  header.descr = value.substr(1, end - 1);
  header.big_endian = header.descr[0] == '>';
  header.kind = header.descr[1];
  if (header.kind == 'O') Fail(file.name(), " holds pickled Python objects; save numbers, or text with astype(str)");
  // Types without a plain size, such as dates, get one that no tensor has.
  header.item_size = size_t{ParseNumber<uint32_t>(header.descr.substr(2)).value_or(0)} * (header.kind == 'U' ? 4 : 1);
}

Shape ReadShape(std::string_view value, const InputFile& file) {
  if (!value.starts_with('(')) FailDamaged(file);
  Shape shape;
  for (const std::string& part : Split(value.substr(1, value.find(')') - 1), ',')) {
    if (Trim(part).empty()) continue;
    const std::optional<int64_t> size = ParseNumber<int64_t>(part);
    if (!size || *size < 0) FailDamaged(file);
    shape.push_back(*size);
  }
  return shape;
}

Header ReadHeader(const InputFile& file) {
  std::string_view rest = file.chars();
  if (rest.empty()) Fail(file.name(), " is empty");
  if (rest.starts_with("PK")) Fail(file.name(), " is an .npz or another archive; save each array with numpy.save");
  if (!rest.starts_with(kMagic)) Fail(file.name(), " is not a .npy file; write it with numpy.save");
  const auto take = [&](size_t size) {
    if (size > rest.size()) Fail(file.name(), " is truncated; copy or save it again");
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  };
  const char version = take(kMagic.size() + 2)[kMagic.size()];
  if (version < 1 || version > 3) Fail(file.name(), " has the unknown .npy version ", int{version});
  uint32_t length = 0;
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string_view dict = take(length);

  Header header{.data = rest};
  ReadType(ValueOf(dict, "descr", file), file, header);
  header.fortran_order = ValueOf(dict, "fortran_order", file).starts_with("True");
  header.shape = ReadShape(ValueOf(dict, "shape", file), file);
  return header;
}

linnet_dtype FindDtype(const Header& header, linnet_dtype wanted, const InputFile& file) {
  if ((header.kind == 'U' || header.kind == 'S') && header.item_size > 0) return LINNET_STRING;
  // ml_dtypes saves float8_e5m2 as '<f1', and its other types as bytes.
  if (header.kind == 'f' && header.item_size == 1) return LINNET_FLOAT8_E5M2;
  if (header.kind == 'V' && KindOf(wanted) == 'V' && linnet_dtype_size(wanted) == header.item_size) return wanted;
  for (int number = LINNET_FLOAT32; number <= LINNET_UINT64; ++number) {
    const auto dtype = static_cast<linnet_dtype>(number);
    if (KindOf(dtype) == header.kind && linnet_dtype_size(dtype) == header.item_size) return dtype;
  }
  Fail(file.name(), " has NumPy's type ", Quoted(header.descr),
       ", which the model cannot take; convert it with astype");
}

// The stored place of the element that comes at `index` in row-major order.
size_t StoredIndex(const Header& header, size_t index) {
  if (!header.fortran_order) return index;
  size_t stored = 0;
  for (size_t axis = header.shape.size(); axis-- > 0;) {
    stored = stored * header.shape[axis] + index % header.shape[axis];
    index /= header.shape[axis];
  }
  return stored;
}

// NumPy pads text with zeros, and keeps str as UTF-32. The path class is the standard library's one converter for that.
std::string DecodeText(const Header& header, std::string item, const InputFile& file) try {
  if (header.kind == 'S') return item.erase(item.find_last_not_of('\0') + 1);
  std::u32string wide(item.size() / 4, 0);
  std::memcpy(wide.data(), item.data(), item.size());
  const std::u8string text = std::filesystem::path(wide.erase(wide.find_last_not_of(U'\0') + 1)).u8string();
  return {text.begin(), text.end()};
} catch (const std::filesystem::filesystem_error&) {
  Fail(file.name(), " holds text that is not Unicode; save it again");
}

std::u32string EncodeText(std::span<const linnet_string> strings, size_t& width) {
  std::vector<std::u32string> items;
  for (const linnet_string& text : strings) {
    items.push_back(std::filesystem::path(std::u8string(text.data, text.data + text.size)).u32string());
    width = std::max(width, items.back().size());
  }
  std::u32string padded;
  for (const std::u32string& item : items) padded.append(item).append(width - item.size(), 0);
  return padded;
}

Array ReadArray(const InputFile& file, linnet_dtype wanted) {
  const Header header = ReadHeader(file);
  const linnet_dtype dtype = FindDtype(header, wanted, file);
  const size_t count = CountOf(header.shape);
  if (header.data.size() / header.item_size < count) {
    Fail(file.name(), " is truncated: it has ", header.data.size() / header.item_size, " of its ", count,
         " elements; copy or save it again");
  }
  Array array(dtype, header.shape);
  const size_t word = header.kind == 'U' ? 4 : header.item_size;
  std::string item;
  for (size_t i = 0; i < count; ++i) {
    item = header.data.substr(StoredIndex(header, i) * header.item_size, header.item_size);
    for (size_t at = 0; header.big_endian && at < item.size(); at += word) std::reverse(&item[at], &item[at] + word);
    // To NumPy any byte but 0 is true, and Pillow's masks hold 255.
    if (dtype == LINNET_BOOL && item[0] != 0) item[0] = 1;
    if (dtype == LINNET_STRING) {
      array.SetText(i, DecodeText(header, item, file));
    } else {
      std::memcpy(&array.bytes()[i * item.size()], item.data(), item.size());
    }
  }
  return array;
}

}  // namespace

Array ReadNpy(const InputFile& file) { return ReadArray(file, {}); }

Array ReadNpy(const InputFile& file, const linnet_value_info& input) {
  Array array = ReadArray(file, input.dtype);
  if (array.dtype() != LINNET_FLOAT64 || input.dtype != LINNET_FLOAT32) return array;
  const TensorView wide = array.view();
  return ConvertFor(input, wide, {wide.dims().begin(), wide.dims().end()}, file.name());
}

void WriteNpy(const std::string& path, const TensorView& tensor) {
  Bytes data(static_cast<const std::byte*>(tensor.data), tensor.size);
  size_t width = linnet_dtype_size(tensor.dtype);
  std::u32string text;
  if (tensor.dtype == LINNET_STRING) {
    width = 1;
    text = EncodeText(tensor.values<linnet_string>(), width);
    data = std::as_bytes(std::span(text));
  }
  std::string dict = Printf("{'descr': '<%c%zu', 'fortran_order': False, 'shape': (", KindOf(tensor.dtype), width);
  for (const int64_t size : tensor.dims()) dict += StrCat(size, ",");
  dict += ")}";
  // The format asks for a newline at the end, and for data that starts at a multiple of 64.
  constexpr size_t kPreamble = kMagic.size() + 4;
  dict.append(63 - (kPreamble + dict.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(dict.size() % 256),
                                          static_cast<char>(dict.size() / 256)};
  WriteFile(path, StrCat(kMagic, version_and_length, dict), data);
}

}  // namespace linnet::tools
