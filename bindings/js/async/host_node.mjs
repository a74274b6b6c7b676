// What the asynchronous API needs of Node. host_browser.mjs has the same exports.
import {open} from 'node:fs/promises';
import {availableParallelism} from 'node:os';
import {Readable} from 'node:stream';
import {pathToFileURL} from 'node:url';
import * as threads from 'node:worker_threads';

// For a bundle in CommonJS, which has no import.meta.
export const scriptUrl = typeof __filename === 'string' ? pathToFileURL(__filename) : undefined;
export const WORKER_FILE = {
  name: 'linnet-node-worker.js',
  url: () => new URL('./linnet-node-worker.js', import.meta.url),
};

export const cores = availableParallelism;
export const canShareMemory = () => true;
export const toUrl = (address) =>
    address instanceof URL || /^(https?|file|data|blob):/.test(address) ? new URL(address) : pathToFileURL(address);

export async function request(url, signal) {
  if (url.protocol !== 'file:') return fetch(url, {signal});
  const file = await open(url), {size} = await file.stat();
  const stream = file.createReadStream({highWaterMark: 1 << 20});
  return new Response(Readable.toWeb(stream), {headers: {'Content-Length': size}});
}

// The process's own flags, such as --input-type, may not suit a Worker.
export const startWorker = (url, name) => new threads.Worker(url, {workerData: name, execArgv: []});

export function listen(port, onMessage, onError) {
  port.on('message', onMessage);
  if (onError) port.on('error', (error) => onError(error.message));
}

// So that a program ends even if it leaves a session open.
export const keepAlive = (worker, isBusy) => isBusy ? worker.ref() : worker.unref();

export const workerName = () => threads.workerData;
export const parentPort = () => threads.parentPort;
