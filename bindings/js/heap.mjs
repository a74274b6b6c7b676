// What the classes share: the instance of the WebAssembly module, its memory and its errors.
import createCore from 'core';

import {CancelledError, LinnetError} from './errors.mjs';

export const TENSOR_BYTES = 80;
const ALIGNMENT = 64, CANCELLED = 9;

let loading, threads = 1;
export let core;
// Room for one linnet_tensor, or for what a call returns.
export let scratch;

// Takes another module than core.wasm, with the number of threads that it has. It comes before any `load`.
export function useCore(instance, threadCount) {
  loading = instance;
  threads = threadCount;
}

export async function load() {
  core = await (loading ??= createCore());
  scratch ??= allocate(TENSOR_BYTES);
}

// Growing the memory replaces its buffer, so no view is kept.
export const heap = () => new DataView(core.wasmMemory.buffer);
export const bytesAt = (address, size) => new Uint8Array(core.wasmMemory.buffer, address, size);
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

const sizeOf = (parts) => parts.reduce((size, part) => size + part.byteLength, 0);

// Joins buffers or views of them. A zero follows the copy, which the caller frees.
export function copyIn(parts) {
  const size = sizeOf(parts), address = allocate(size + 1), copy = bytesAt(address, size + 1);
  let end = 0;
  // A buffer that has been transferred is empty, and has no view.
  for (const part of parts.filter(({byteLength}) => byteLength > 0)) {
    copy.set(new Uint8Array(part.buffer ?? part, part.byteOffset, part.byteLength), end);
    end += part.byteLength;
  }
  copy[size] = 0;
  return address;
}

// Calls `use` with a linnet_model, whose bytes may come in parts. Returns the copy of the file, which the caller frees
// once nothing runs from it.
export function withModel(bytes, use) {
  const parts = Array.isArray(bytes) ? bytes : [bytes];
  if (!parts.every((part) => part instanceof ArrayBuffer || ArrayBuffer.isView(part)))
    throw new LinnetError('a model is the bytes of a .lnt file');
  const file = copyIn(parts);
  try {
    check(core._linnet_model_load_buffer(file, sizeOf(parts), scratch));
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

// Calls linnet_session_create or linnet_generator_create, and returns the handle.
export function createWithOptions(create, model, seed) {
  check(core._linnet_options_create(scratch));
  const options = word(scratch);
  try {
    check(core._linnet_options_set_threads(options, threads));
    if (seed !== undefined) check(core._linnet_options_set_seed(options, BigInt(seed)));
    check(create(model, options, scratch));
    return word(scratch);
  } finally {
    core._linnet_options_free(options);
  }
}
