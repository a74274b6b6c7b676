// What the asynchronous API needs of a browser. host_node.mjs has the same exports.

// A script tag is known only while it runs.
export const scriptUrl = globalThis.document?.currentScript?.src;
// Bundlers look for this very form, and then copy the file.
export const WORKER_FILE = {
  name: 'linnet-worker.js',
  url: () => new URL('./linnet-worker.js', import.meta.url)
};

export const cores = () => navigator.hardwareConcurrency || 1;
export const canShareMemory = () => globalThis.crossOriginIsolated === true;
export const toUrl = (address) => new URL(address, globalThis.document?.baseURI ?? location.href);
export const request = (url, signal) => fetch(url, {signal});

// A Worker must come from the page's origin, but it may import from any other.
export function startWorker(url, name) {
  if (url.origin === location.origin) return new Worker(url, {type: 'module', name});
  const script = URL.createObjectURL(new Blob([`import ${JSON.stringify(url)};`], {type: 'text/javascript'}));
  const worker = new Worker(script, {type: 'module', name});
  URL.revokeObjectURL(script);
  return worker;
}

export function listen(port, onMessage, onError) {
  port.onmessage = ({data}) => onMessage(data);
  if (!onError) return;
  port.onerror = port.onmessageerror = (event) => {
    event.preventDefault();
    onError(event.message);
  };
}

// A page lives on in any case.
export function keepAlive(_worker, _isBusy) {}

// Within a Worker: its name, and the port to whoever started it.
export const workerName = () => self.name;
export const parentPort = () => self;
