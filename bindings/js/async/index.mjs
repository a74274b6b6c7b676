// The asynchronous API, whose objects each live in a Worker. index.d.ts describes it.
import {CancelledError} from '../errors.mjs';

import {Remote} from './remote.mjs';

export {CancelledError, LinnetError} from '../errors.mjs';
export {setRuntimeFolder} from './files.mjs';

// A message carries no iterator, and no Proxy such as frameworks wrap arrays in.
const listed = (values) => typeof values === 'object' && values?.[Symbol.iterator] ? [...values] : values;

// A message would carry the whole buffer behind a view. So it gets a copy, which `buffers` lists to be transferred.
function copyOfData(data, buffers) {
  if (Array.isArray(data)) return [...data];
  if (!ArrayBuffer.isView(data) || !(data.length > 0)) return data;
  const copy = new globalThis[data[Symbol.toStringTag]](data);
  buffers.push(copy.buffer);
  return copy;
}

function copyOfValue(value, buffers) {
  if (Array.isArray(value)) return Array.from(value, (item) => copyOfValue(item, buffers));
  if (typeof value !== 'object' || value === null) return value;
  return {data: copyOfData(value.data, buffers), shape: Array.isArray(value.shape) ? [...value.shape] : null};
}

const plainSettings = (settings) =>
    Object.fromEntries(Object.entries(settings ?? {}).map(([name, value]) => [name, listed(value)]));

export class Session {
  #remote;

  static async create(model, options) {
    const [remote, properties] = await Remote.create('session', model, options ?? {});
    const session = Object.assign(new Session(), properties);
    session.#remote = remote;
    return session;
  }

  async run(feed) {
    const buffers = [];
    const copies = Object.entries(feed ?? {}).map(([name, value]) => [name, copyOfValue(value, buffers)]);
    return this.#remote.call('invoke', ['run', Object.fromEntries(copies)], buffers);
  }

  getState(name) { return this.#remote.call('invoke', ['getState', name]); }

  async setState(name, value) {
    const buffers = [];
    return this.#remote.call('invoke', ['setState', name, copyOfValue(value, buffers)], buffers);
  }

  resetState() { return this.#remote.call('invoke', ['resetState']); }
  truncate(length) { return this.#remote.call('invoke', ['truncate', length]); }
  close() { this.#remote.close(); }
}

export class Tokenizer {
  #remote;

  static async create(model, options) {
    const tokenizer = new Tokenizer();
    [tokenizer.#remote] = await Remote.create('tokenizer', model, {...options, threads: 1});
    return tokenizer;
  }

  encode(text, options) { return this.#remote.call('invoke', ['encode', text, {...options}]); }
  decode(ids, options) { return this.#remote.call('invoke', ['decode', listed(ids), {...options}]); }
  close() { this.#remote.close(); }
}

export class Generator {
  #remote;
  // How many have started.
  #answers = 0;

  static async create(model, options) {
    const [remote, properties] = await Remote.create('generator', model, options ?? {});
    const generator = Object.assign(new Generator(), properties);
    generator.#remote = remote;
    return generator;
  }

  generate(prompt, settings) { return this.#start(['generate', prompt, plainSettings(settings)]); }

  chat(messages, settings) {
    const list = listed(messages), plain = Array.isArray(list) ? list.map((message) => ({...message})) : list;
    return this.#start(['chat', plain, plainSettings(settings)]);
  }

  async transcribe(samples, sampleRate, settings) {
    const buffers = [], args = ['transcribe', copyOfData(samples, buffers), sampleRate, plainSettings(settings)];
    ++this.#answers;
    return this.#remote.call('invoke', args, buffers);
  }

  segments(samples, sampleRate, settings) {
    const buffers = [];
    return this.#start(['segments', copyOfData(samples, buffers), sampleRate, plainSettings(settings)], buffers);
  }

  getAnswer() { return this.#remote.call('get', ['answer']); }

  // It fails only once the generator is closed, and then nothing is left to cancel.
  cancel() { this.#remote.call('invoke', ['cancel']).catch(() => {}); }
  close() { this.#remote.close(); }

  #start(args, buffers) {
    const started = this.#remote.call('begin', args, buffers);
    // The first read reports a failure, and there may never be one.
    started.catch(() => {});
    return this.#pieces(started, ++this.#answers);
  }

  async * #pieces(started, answer) {
    await started;
    for (;;) {
      if (answer !== this.#answers) throw new CancelledError('the generator has started another answer');
      const {value, done} = await this.#remote.call('next');
      if (done) return;
      yield value;
    }
  }
}
