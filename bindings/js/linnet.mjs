// Linnet for browsers and Node, over the C API in core.wasm. linnet.d.mts describes it, and layout.cc the offsets.
import {check, copyIn, core, heap, LinnetError, load, scratch, withModel, word} from './heap.mjs';

export {CancelledError, LinnetError} from './heap.mjs';
export {Generator, Tokenizer} from './text.mjs';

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
};
const MAX_RANK = 8;

const sizesAt = (address, rank) =>
    Array.from({length: rank}, (_, i) => Number(heap().getBigInt64(address + 8 * i, true)));
const typeName = (dtype) => core.UTF8ToString(core._linnet_dtype_name(dtype));

// Also gives the numbers of the types.
function describe(model, find) {
  const values = [], dtypes = [];
  for (let info; (info = find(model, values.length));) {
    const rank = word(info + 8);
    const named = (size, axis) => size >= 0 ? size : core.UTF8ToString(word(info + 80 + 4 * axis)) || null;
    dtypes.push(word(info + 4));
    values.push({
      name: core.UTF8ToString(word(info)),
      dtype: word(info + 112) > 0 ? 'list' : typeName(word(info + 4)),
      shape: rank < 0 ? null : sizesAt(info + 16, rank).map(named),
      ...(word(info + 128) && {alias: core.UTF8ToString(word(info + 128))}),
      ...(word(info + 120) && {scale: heap().getFloat32(info + 120, true), zeroPoint: word(info + 124)}),
    });
  }
  return {values, dtypes};
}

function metadataOf(model) {
  const entry = (_, index) => [core._linnet_model_metadata_key, core._linnet_model_metadata_value].map(
      (part) => core.UTF8ToString(part(model, index)));
  return new Map(Array.from({length: core._linnet_model_metadata_count(model)}, entry));
}

function attachmentsOf(model) {
  const files = new Map();
  for (let file, index = 0; (file = core._linnet_model_attachment(model, index)); ++index)
    files.set(core.UTF8ToString(word(file)), core.HEAPU8.slice(word(file + 4), word(file + 4) + word(file + 8)));
  return files;
}

function indexOf(role, values, name) {
  const index = values.findIndex((value) => value.name === name || value.alias === name);
  if (index >= 0) return index;
  throw new LinnetError(
      `the model has no ${role} "${name}"; it has ${JSON.stringify(values.map((value) => value.name))}`);
}

function arrayFor({name, dtype}) {
  if (!ARRAYS[dtype]) throw new LinnetError(`"${name}" has type ${dtype}, which JavaScript does not take`);
  return ARRAYS[dtype];
}

// Describes a copy of the tensor in `scratch`. The caller frees what this returns.
function writeTensor(info, dtype, tensor) {
  const {data, shape} = tensor ?? {}, Wanted = arrayFor(info);
  // A canvas gives its pixels as a Uint8ClampedArray.
  const fits = data instanceof Wanted || (Wanted === Uint8Array && data instanceof Uint8ClampedArray);
  // Spreading fills in the holes of an array, which `every` would skip.
  if (!fits || !Array.isArray(shape) || ![...shape].every(Number.isSafeInteger))
    throw new LinnetError(`"${info.name}" takes {data: ${Wanted.name}, shape: an array of integers}`);
  // A mask often holds 255 for true, and the kernels take only 1.
  const address = copyIn(info.dtype === 'bool' ? data.map(Math.sign) : data), view = heap();
  for (const [offset, value] of [[0, dtype], [4, shape.length], [72, address], [76, data.byteLength]])
    view.setInt32(scratch + offset, value, true);
  shape.slice(0, MAX_RANK).forEach((size, axis) => view.setBigInt64(scratch + 8 + 8 * axis, BigInt(size), true));
  return address;
}

function readTensor(info) {
  const Wanted = arrayFor(info), start = word(scratch + 72);
  return {
    data: new Wanted(core.HEAPU8.buffer.slice(start, start + word(scratch + 76))),
    shape: sizesAt(scratch + 8, word(scratch + 4))
  };
}

export async function isa() {
  await load();
  return core.UTF8ToString(core._linnet_isa());
}

export class Session {
  #file = 0;
  #handle = 0;
  // Those with defaults come last.
  #allInputs;
  #inputTypes;
  #stateTypes;

  static async create(model, {seed} = {}) {
    if (seed !== undefined && !(Number.isInteger(seed) && seed >= 0 && seed < 2 ** 64) &&
        !(typeof seed === 'bigint' && BigInt.asUintN(64, seed) === seed))
      throw new LinnetError('a seed is an integer of up to 64 bits, and not negative');
    await load();
    const session = new Session();
    session.#file = withModel(model, (handle) => {
      ({values: session.#allInputs, dtypes: session.#inputTypes} = describe(handle, core._linnet_model_input));
      session.inputs = session.#allInputs.slice(0, core._linnet_model_input_count(handle));
      session.inputsWithDefaults = session.#allInputs.slice(session.inputs.length);
      ({values: session.state, dtypes: session.#stateTypes} = describe(handle, core._linnet_model_state));
      session.outputs = describe(handle, core._linnet_model_output).values;
      session.metadata = metadataOf(handle);
      session.attachments = attachmentsOf(handle);
      check(core._linnet_options_create(scratch));
      const options = word(scratch);
      try {
        if (seed !== undefined) check(core._linnet_options_set_seed(options, BigInt(seed)));
        check(core._linnet_session_create(handle, options, scratch));
        session.#handle = word(scratch);
      } finally {
        core._linnet_options_free(options);
      }
    });
    return session;
  }

  run(feed) {
    const session = this.#open(), copies = [];
    for (const name of Object.keys(feed ?? {})) indexOf('input', this.#allInputs, name);
    try {
      this.#inputTypes.forEach((dtype, index) => {
        const info = this.#allInputs[index];
        if (info.alias && feed?.[info.name] && feed[info.alias])
          throw new LinnetError(`the feed has input "${info.name}" twice: also as "${info.alias}"`);
        const given = feed?.[info.name] ?? feed?.[info.alias ?? info.name];
        if (index >= this.inputs.length && given === undefined)
          return check(core._linnet_session_use_default(session, index));
        copies.push(writeTensor(info, dtype, given));
        check(core._linnet_session_set_input(session, index, scratch));
      });
      check(core._linnet_session_run(session));
    } finally {
      for (const copy of copies) core._free(copy);
    }
    return Object.fromEntries(this.outputs.flatMap((info, index) => {
      check(core._linnet_session_output(session, index, scratch));
      const tensor = readTensor(info);
      return [[info.name, tensor], [info.alias ?? info.name, tensor]];
    }));
  }

  getState(name) {
    const index = indexOf('state', this.state, name);
    check(core._linnet_session_get_state(this.#open(), index, scratch));
    return readTensor(this.state[index]);
  }

  setState(name, value) {
    const session = this.#open(), index = indexOf('state', this.state, name);
    const copy = writeTensor(this.state[index], this.#stateTypes[index], value);
    const status = core._linnet_session_set_state(session, index, scratch);
    core._free(copy);
    check(status);
  }

  resetState() { check(core._linnet_session_reset_state(this.#open())); }

  truncate(length) {
    if (!Number.isInteger(length) || length < 0 || length >= 2 ** 32)
      throw new LinnetError('a length is an integer of up to 32 bits, and not negative');
    check(core._linnet_session_truncate(this.#open(), length));
  }

  close() {
    core._linnet_session_free(this.#handle);
    core._free(this.#file);
    this.#handle = this.#file = 0;
  }

  #open() {
    if (!this.#handle) throw new LinnetError('this session is closed');
    return this.#handle;
  }
}
