// The Worker behind a Remote. It holds one object of the blocking API, and its threads are Workers of this script too.
import createCore from 'core';
import createCoreWithThreads from 'core-threads';
import {listen, parentPort, startWorker, workerName} from 'host';

import {LinnetError} from '../errors.mjs';
import {core, useCore} from '../heap.mjs';
import {Generator, isa, Session, Tokenizer} from '../linnet.mjs';

const KINDS = {
  session: Session,
  generator: Generator,
  tokenizer: Tokenizer
};
// Emscripten's glue takes over a Worker of this name.
const THREAD_NAME = 'em-pthread';

let object, pieces;

function instantiate(create, module) {
  return new Promise((resolve, reject) => {
    const instantiateWasm = (imports, receive) => {
      WebAssembly.instantiate(module, imports).then((instance) => receive(instance, module)).catch(reject);
      return {};
    };
    create({instantiateWasm, locateFile: String}).then(resolve, reject);
  });
}

const ACTIONS = {
  async start(module, threads) {
    const instance = await instantiate(threads > 1 ? createCoreWithThreads : createCore, module);
    await Promise.all(Array.from({length: threads - 1}, () => {
      const worker = startWorker(new URL(import.meta.url), THREAD_NAME);
      instance.PThread.unusedWorkers.push(worker);
      return instance.PThread.loadWasmModuleToWorker(worker);
    }));
    useCore(instance, threads);
  },

  async create(kind, parts, options) {
    object = await KINDS[kind].create(parts, options);
    return {...object, isa: await isa(), threads: 1 + (core.PThread?.runningWorkers.length ?? 0)};
  },

  invoke: (method, ...args) => object[method](...args),
  get: (property) => object[property],
  begin(method, ...args) { pieces = object[method](...args); },
  next: () => pieces.next(),
};

// Those of a result's tensors, which are copies.
function collectBuffers(value, buffers) {
  if (ArrayBuffer.isView(value)) return buffers.add(value.buffer);
  if (typeof value === 'object') Object.values(value ?? {}).forEach((part) => collectBuffers(part, buffers));
  return buffers;
}

async function answer({action, args}) {
  try {
    const result = await ACTIONS[action](...args);
    parentPort().postMessage({result}, [...collectBuffers(result, new Set())]);
  } catch (thrown) {
    // An argument of the wrong type fails in the scripts, and leaves the module as it was.
    const error = thrown instanceof TypeError ? new LinnetError(thrown.message) : thrown;
    parentPort().postMessage({error: {name: error?.name, message: String(error?.message ?? error)}});
  }
}

if (workerName() !== THREAD_NAME) {
  let latest = Promise.resolve();
  listen(parentPort(), (message) => latest = latest.then(() => answer(message)));
}
