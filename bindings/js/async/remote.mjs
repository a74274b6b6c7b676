// An object of the blocking API that lives in a Worker of its own. worker.mjs is the other end.
import {canShareMemory, cores, keepAlive, listen, startWorker} from 'host';

import {CancelledError, LinnetError} from '../errors.mjs';

import {download} from './download.mjs';
import {compile, CURE, workerUrl} from './files.mjs';

// Engines count hyperthreads and little cores too, which add less than they take from the page.
const MAX_DEFAULT_THREADS = 4, MAX_THREADS = 64;

function threadsFor(wanted = Math.min(cores(), MAX_DEFAULT_THREADS)) {
  if (!Number.isInteger(wanted) || wanted < 0 || wanted > MAX_THREADS)
    throw new LinnetError(`threads is an integer from 0 to ${MAX_THREADS}`);
  return canShareMemory() ? wanted || Math.min(cores(), MAX_THREADS) : 1;
}

export class Remote {
  #kind;
  #worker;
  // The worker answers in the order in which it is asked.
  #waiting = [];
  // Why it takes no more calls.
  #refusal;

  // `kind` is "session", "generator" or "tokenizer". Returns the remote, and the properties of the object behind it.
  static async create(kind, model, {threads, relaxedSimd = true, onProgress, signal, ...rest}) {
    const unknown = Object.keys(rest).find((name) => name !== 'seed' || kind !== 'session');
    if (unknown) throw new LinnetError(`a ${kind} has no option "${unknown}"`);
    if (onProgress && typeof onProgress !== 'function') throw new LinnetError('onProgress must be a function');
    if (typeof relaxedSimd !== 'boolean') throw new LinnetError('relaxedSimd must be true or false');
    if (signal !== undefined && !(signal instanceof AbortSignal))
      throw new LinnetError('signal must be an AbortSignal');
    const features = {threads: threadsFor(threads), relaxedSimd};
    signal?.throwIfAborted();
    const remote = new Remote(kind), loading = new AbortController();
    const abort = (reason) => {
      loading.abort(reason);
      remote.close();
    };
    const onAbort = () => abort(signal.reason);
    signal?.addEventListener('abort', onAbort);
    try {
      const [parts] =
          await Promise.all([download(model, {onProgress, signal: loading.signal}), remote.#start(features)]);
      return [remote, await remote.call('create', [kind, parts, rest], parts)];
    } catch (error) {
      abort();
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', onAbort);
    }
  }

  constructor(kind) { this.#kind = kind; }

  // Asks the worker. `transfer` lists the buffers among the arguments that it may keep.
  call(action, args = [], transfer = []) {
    return new Promise((resolve, reject) => {
      if (this.#refusal) throw new LinnetError(this.#refusal);
      try {
        this.#worker.postMessage({action, args}, transfer);
      } catch (error) {
        throw new LinnetError(`the ${this.#kind} takes only plain data: ${error.message}`, {cause: error});
      }
      this.#waiting.push({resolve, reject});
      keepAlive(this.#worker, true);
    });
  }

  close() {
    this.#refusal = `this ${this.#kind} is closed`;
    this.#stop(new CancelledError(`the ${this.#kind} was closed during this call`));
  }

  async #start(features) {
    const module = await compile(features), url = workerUrl();
    if (this.#refusal) return;
    try {
      this.#startWorker(url);
      await this.call('start', [module, features.threads]);
    } catch (error) {
      if (error instanceof CancelledError) throw error;
      this.#stop(error);
      this.#refusal = undefined;
      // A phone may have no room for shared memory, and an engine no Workers within Workers.
      if (features.threads > 1) return this.#start({...features, threads: 1});
      const headers = 'In a cross-origin isolated page, a Worker needs the same Cross-Origin-Embedder-Policy.';
      throw new LinnetError(`cannot start ${url}: ${error.message}. ${CURE} ${headers}`, {cause: error});
    }
  }

  #startWorker(url) {
    const worker = this.#worker = startWorker(url, 'linnet');
    // A worker that has been stopped may still have messages under way.
    const whileCurrent = (handle) => (message) => this.#worker === worker && handle(message);
    listen(worker, whileCurrent((answer) => this.#settle(answer)), whileCurrent((message) => this.#fail(message)));
  }

  #settle({result, error}) {
    const Type = {LinnetError, CancelledError}[error?.name];
    // After a trap, the module's memory cannot be trusted.
    if (error && !Type) return this.#fail(error.message);
    const {resolve, reject} = this.#waiting.shift();
    keepAlive(this.#worker, this.#waiting.length > 0);
    error ? reject(new Type(error.message)) : resolve(result);
  }

  #fail(message) {
    this.#refusal = `the Worker of this ${this.#kind} has failed${message ? ` (${message})` : ''}`;
    this.#stop(new LinnetError(this.#refusal));
  }

  // That also ends the Worker's threads, and frees its memory.
  #stop(error) {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const {reject} of this.#waiting.splice(0)) reject(error);
  }
}
