// Reads a file from wherever the application has it, and tells how far it has got.
import {request, toUrl} from 'host';

import {LinnetError} from '../errors.mjs';

// A Blob would not do: a browser may write a large one to disk, or refuse it.
function streamOfBytes(bytes) {
  const start = (controller) => {
    controller.enqueue(new Uint8Array(bytes.buffer ?? bytes, bytes.byteOffset, bytes.byteLength));
    controller.close();
  };
  return {stream: new ReadableStream({start}), total: bytes.byteLength};
}

async function streamOf(source, signal) {
  if (typeof source === 'string' || source instanceof URL) source = await request(toUrl(source), signal);
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return streamOfBytes(source);
  if (source instanceof Blob) return {stream: source.stream(), total: source.size};
  if (!(source instanceof Response))
    throw new Error('it must be a URL, a Response, a Blob or the bytes of a .lnt file');
  if (!source.ok) throw new Error(`the server answers with status ${source.status}`);
  // The length of a compressed answer is not that of the file.
  const length = source.headers.has('Content-Encoding') ? 0 : Number(source.headers.get('Content-Length'));
  return {stream: source.body ?? new Blob().stream(), total: length || null};
}

// Returns the file's parts, as ArrayBuffers of their own.
export async function download(source, {onProgress, signal} = {}) {
  const parts = [];
  // What the application itself has thrown is passed on as it is.
  let isReporting = false;
  const report = (loaded, total) => {
    isReporting = true;
    onProgress?.({loaded, total});
    isReporting = false;
  };
  try {
    let {stream, total} = await streamOf(source, signal), loaded = 0;
    const write = (chunk) => {
      parts.push(new Uint8Array(chunk).buffer);
      loaded += chunk.length;
      // Another origin's Content-Encoding is hidden.
      if (loaded > total) total = null;
      report(loaded, total);
    };
    await stream.pipeTo(new WritableStream({write}), {signal});
    if (loaded !== total) report(loaded, loaded);
    return parts;
  } catch (error) {
    signal?.throwIfAborted();
    if (isReporting) throw error;
    const name = typeof source === 'string' || source instanceof URL ? source : source?.url || 'the model';
    throw new LinnetError(`cannot load ${name}: ${error.message}`, {cause: error});
  }
}
