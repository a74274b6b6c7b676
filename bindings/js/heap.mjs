// What the classes share: the instance of core.wasm, its memory and its errors.
import createCore from './core.mjs';

const TENSOR_BYTES = 80, ALIGNMENT = 64, CANCELLED = 9;

export class LinnetError extends Error {
  name = 'LinnetError';
}

export class CancelledError extends LinnetError {
  name = 'CancelledError';
}

let loading;
export let core;
// Room for one linnet_tensor, or for what a call returns.
export let scratch;

export async function load() {
  core = await (loading ??= createCore());
  scratch ??= allocate(TENSOR_BYTES);
}

// Growing the memory replaces its buffer, so no view is kept.
export const heap = () => new DataView(core.HEAPU8.buffer);
export const word = (address) => heap().getInt32(address, true);

export function check(status) {
  if (status === 0) return;
  throw new (status === CANCELLED ? CancelledError : LinnetError)(core.UTF8ToString(core._linnet_last_error()));
}

function allocate(size) {
  const address = size < 2 ** 31 && core._aligned_alloc(ALIGNMENT, (Math.floor(size / ALIGNMENT) + 1) * ALIGNMENT);
  if (!address) throw new LinnetError(`out of memory for ${size} bytes`);
  return address;
}

// A zero follows the copy, which the caller frees.
export function copyIn(data) {
  const bytes =
      ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);
  const address = allocate(bytes.length + 1);
  core.HEAPU8.set(bytes, address);
  core.HEAPU8[address + bytes.length] = 0;
  return address;
}

// Calls `use` with a linnet_model. Returns the copy of the file, which the caller frees once nothing runs from it.
export function withModel(bytes, use) {
  if (!(bytes instanceof ArrayBuffer || ArrayBuffer.isView(bytes)))
    throw new LinnetError('a model is the bytes of a .lnt file');
  const file = copyIn(bytes);
  try {
    check(core._linnet_model_load_buffer(file, bytes.byteLength, scratch));
    const model = word(scratch);
    try {
      use(model);
    } finally {
      core._linnet_model_free(model);
    }
    return file;
  } catch (error) {
    core._free(file);
    throw error;
  }
}
