// Tensors, lists and optionals, to and from linnet_tensor. layout.cc asserts the offsets.
import {stringAt} from './arguments.mjs';
import {LinnetError} from './errors.mjs';
import {bytesAt, core, heap, TENSOR_BYTES, word} from './heap.mjs';

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
  string: Array,
};
const CONTAINERS = ['list', 'optional'], LIST = 63, MAX_RANK = 8, STRING_BYTES = 8;

const typeName = (dtype) => core.UTF8ToString(core._linnet_dtype_name(dtype));
const arrayAt = (address, count, stride, read) => Array.from({length: count}, (_, i) => read(address + stride * i, i));
const sizesAt = (address, rank) => arrayAt(address, rank, 8, (size) => Number(heap().getBigInt64(size, true)));

function structOf(dtype, shape, data, size) {
  const struct = new DataView(new ArrayBuffer(TENSOR_BYTES));
  for (const [offset, value] of [[0, dtype], [4, shape.length], [72, data], [76, size]])
    struct.setInt32(offset, value, true);
  shape.slice(0, MAX_RANK).forEach((length, axis) => struct.setBigInt64(8 + 8 * axis, BigInt(length), true));
  return struct;
}

// An input, an output or a piece of state, from its linnet_value_info.
export class Declaration {
  #dtype;
  #typeName;
  #containers;

  constructor(address) {
    this.#dtype = word(address + 4);
    this.#typeName = typeName(this.#dtype);
    this.#containers = arrayAt(word(address + 116), word(address + 112), 4, (kind) => CONTAINERS[word(kind)]);
    const rank = word(address + 8);
    const named = (size, axis) => size >= 0 ? size : core.UTF8ToString(word(address + 80 + 4 * axis)) || null;
    // What applications see of it.
    this.info = {
      name: core.UTF8ToString(word(address)),
      dtype: this.#typeName,
      shape: rank < 0 ? null : sizesAt(address + 16, rank).map(named),
      ...(this.#containers.length > 0 && {dtype: 'list', containers: [...this.#containers], itemDtype: this.#typeName}),
      ...(word(address + 128) && {alias: core.UTF8ToString(word(address + 128))}),
      ...(word(address + 120) && {scale: heap().getFloat32(address + 120, true), zeroPoint: word(address + 124)}),
    };
  }

  // Returns the address of a linnet_tensor among those Arguments.
  write(value, copy) { return copy.joined([this.#toStruct(value, copy, 0)]); }

  // Copies the value out of the linnet_tensor at that address. `depth` counts the containers around it.
  read(address, depth = 0) {
    const data = word(address + 72), size = word(address + 76), container = this.#containers[depth];
    if (container) {
      const items = arrayAt(data, size / TENSOR_BYTES, TENSOR_BYTES, (item) => this.read(item, depth + 1));
      return container === 'list' ? items : items[0] ?? null;
    }
    const Wanted = this.#arrayType();
    return {
      data: Wanted === Array ? arrayAt(data, size / STRING_BYTES, STRING_BYTES, stringAt) :
                               new Wanted(bytesAt(data, size).slice().buffer),
      shape: sizesAt(address + 8, word(address + 4)),
    };
  }

  #arrayType() {
    if (ARRAYS[this.#typeName]) return ARRAYS[this.#typeName];
    throw new LinnetError(`"${this.info.name}" has type ${this.#typeName}, which JavaScript does not take`);
  }

  #toStruct(value, copy, depth) {
    const role = `${depth > 0 ? 'an item of ' : ''}"${this.info.name}"`, container = this.#containers[depth];
    if (!container) return this.#tensorToStruct(value ?? {}, copy, role);
    if (container === 'list' && !Array.isArray(value)) throw new LinnetError(`${role} is a list, and takes an array`);
    const items = container === 'list' ? value : value === null || value === undefined ? [] : [value];
    const structs = Array.from(items, (item) => this.#toStruct(item, copy, depth + 1));
    return structOf(LIST, [items.length], copy.joined(structs), items.length * TENSOR_BYTES);
  }

  #tensorToStruct({data, shape}, copy, role) {
    const Wanted = this.#arrayType();
    // A canvas gives its pixels as a Uint8ClampedArray.
    const fits = data instanceof Wanted || (Wanted === Uint8Array && data instanceof Uint8ClampedArray);
    // Spreading fills in the holes of an array, which `every` would skip.
    if (!fits || !Array.isArray(shape) || ![...shape].every(Number.isSafeInteger)) {
      const array = Wanted === Array ? 'an array of strings' : Wanted.name;
      throw new LinnetError(`${role} takes {data: ${array}, shape: an array of integers}`);
    }
    if (Wanted === Array)
      return structOf(this.#dtype, shape, copy.strings(data, `an element of ${role}`)[0], data.length * STRING_BYTES);
    // A mask often holds 255 for true, and the kernels take only 1.
    const [address] = copy.array(this.#typeName === 'bool' && data.length > 0 ? data.map(Math.sign) : data);
    return structOf(this.#dtype, shape, address, data.byteLength);
  }
}
