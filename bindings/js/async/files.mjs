// Finds the package's own files, and compiles the WebAssembly module that suits the engine.
import {scriptUrl, toUrl, WORKER_FILE} from 'host';

import {LinnetError} from '../errors.mjs';

import {download} from './download.mjs';

// Bundlers look for this very form, and then copy the file.
const URLS = {
  'core.wasm': () => new URL('./core.wasm', import.meta.url),
  'core-relaxed.wasm': () => new URL('./core-relaxed.wasm', import.meta.url),
  'core-threads.wasm': () => new URL('./core-threads.wasm', import.meta.url),
  'core-threads-relaxed.wasm': () => new URL('./core-threads-relaxed.wasm', import.meta.url),
  [WORKER_FILE.name]: WORKER_FILE.url,
};

// A module whose one function is f32x4.relaxed_madd of its three arguments.
const RELAXED_SIMD_PROBE = Uint8Array.of(
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0], ...[1, 8, 1, 0x60, 3, 0x7b, 0x7b, 0x7b, 1, 0x7b], ...[3, 2, 1, 0],
    ...[10, 13, 1, 11, 0, 0x20, 0, 0x20, 1, 0x20, 2, 0xfd, 0x85, 2, 0x0b]);

export const CURE = `Copy ${WORKER_FILE.name} and the .wasm files of linnet-runtime there, ` +
    'or name their folder with setRuntimeFolder.';

let folder;
const modules = new Map();

export function setRuntimeFolder(address) {
  if (typeof address !== 'string' && !(address instanceof URL)) throw new LinnetError('a folder is a string or a URL');
  folder = toUrl(address);
  if (!folder.pathname.endsWith('/')) folder.pathname += '/';
}

function urlOf(name) {
  try {
    return folder ? new URL(name, folder) : URLS[name]();
  } catch {
    // A plain script has no import.meta.
    return new URL(name, scriptUrl || toUrl('./'));
  }
}

export const workerUrl = () => urlOf(WORKER_FILE.name);

async function compileAt(url) {
  try {
    const bytes = await new Blob(await download(url)).arrayBuffer();
    // Many servers answer with the application's page where a file is missing.
    if (new Uint8Array(bytes)[0] !== 0) throw new LinnetError(`${url} is not WebAssembly`);
    return await WebAssembly.compile(bytes);
  } catch (error) {
    modules.delete(url.href);
    const message =
        error instanceof LinnetError ? `${error.message}. ${CURE}` : `cannot compile ${url}: ${error.message}`;
    throw new LinnetError(message, {cause: error});
  }
}

// Sessions share the result, and so the machine code.
export function compile({threads, relaxedSimd}) {
  const isRelaxed = HAS_RELAXED_SIMD && relaxedSimd && WebAssembly.validate(RELAXED_SIMD_PROBE);
  const url = urlOf(`core${threads > 1 ? '-threads' : ''}${isRelaxed ? '-relaxed' : ''}.wasm`);
  if (!modules.has(url.href)) modules.set(url.href, compileAt(url));
  return modules.get(url.href);
}
