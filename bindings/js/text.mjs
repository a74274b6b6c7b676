// Tokenizer and Generator, over linnet/text.h.
import {Arguments, isInt32, listOf, stringAt} from './arguments.mjs';
import {CancelledError, LinnetError} from './errors.mjs';
import {check, core, createWithOptions, heap, load, scratch, withModel, word} from './heap.mjs';

const ENCODE_BARE = 1, ENCODE_LITERAL = 2;
const NUMBERS = {
  maxTokens: 'max_tokens',
  temperature: 'temperature',
  topK: 'top_k',
  topP: 'top_p',
  minP: 'min_p',
  repetitionPenalty: 'repetition_penalty',
  seed: 'seed',
};
const SETTINGS = [...Object.keys(NUMBERS), 'stop', 'stopIds', 'language', 'translate'];

const idsAt = (address) => Array.from(new Int32Array(core.wasmMemory.buffer, word(address), word(address + 4)));

async function loadText() {
  await load();
  if (!core._linnet_tokenizer_create)
    throw new LinnetError('this build of Linnet has no text library; build it with -DLINNET_TEXT=ON');
}

function configure(generator, settings, timestamps) {
  const set = (name, value) =>
      Arguments.pass((copy) => core._linnet_generator_set(generator, copy.name(name, 'a name'), value));
  for (const name of Object.keys(settings)) {
    if (!SETTINGS.includes(name))
      throw new LinnetError(`there is no setting "${name}"; there are ${SETTINGS.join(', ')}`);
  }
  check(core._linnet_generator_reset_settings(generator));
  for (const [name, nameInC] of Object.entries(NUMBERS)) {
    const value = settings[name];
    if (value === undefined || value === null) continue;
    if (typeof value !== 'number' && typeof value !== 'bigint') throw new LinnetError(`${name} must be a number`);
    set(nameInC, Number(value));
  }
  if (typeof (settings.translate ?? false) !== 'boolean') throw new LinnetError('translate must be true or false');
  if (typeof settings.translate === 'boolean') set('translate', Number(settings.translate));
  if (timestamps) set('timestamps', 1);
  Arguments.pass(
      (copy) => core._linnet_generator_set_language(generator, copy.name(settings.language ?? '', 'language')));
  const stops = typeof settings.stop === 'string' ? [settings.stop] : listOf(settings.stop ?? [], 'stop');
  Arguments.pass((copy) => {
    const strings = copy.strings(stops, 'a stop string');
    return core._linnet_generator_set_stops(generator, ...strings, ...copy.ids(settings.stopIds ?? [], 'stopIds'));
  });
}

// Lets events run. A timer would be delayed, by a second in a hidden tab.
function nextTask() {
  const {port1, port2} = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

function alsoAsync(pieces) {
  pieces[Symbol.asyncIterator] = async function*() {
    for (const piece of pieces) {
      yield piece;
      await nextTask();
    }
  };
  return pieces;
}

export class Tokenizer {
  #handle = 0;

  static async create(model) {
    await loadText();
    const tokenizer = new Tokenizer();
    const file = withModel(model, (handle) => {
      check(core._linnet_tokenizer_create(handle, scratch));
      tokenizer.#handle = word(scratch);
    });
    core._free(file);
    return tokenizer;
  }

  encode(text, {addSpecialTokens = true, literal = false} = {}) {
    const tokenizer = this.#open(), flags = (addSpecialTokens ? 0 : ENCODE_BARE) | (literal ? ENCODE_LITERAL : 0);
    Arguments.pass(
        (copy) =>
            core._linnet_tokenizer_encode(tokenizer, ...copy.string(text, 'the text'), flags, scratch, scratch + 4));
    return idsAt(scratch);
  }

  decode(ids, {skipSpecialTokens = true} = {}) {
    const tokenizer = this.#open(), keep = skipSpecialTokens ? 0 : 1;
    Arguments.pass((copy) => core._linnet_tokenizer_decode(tokenizer, ...copy.ids(ids, 'the ids'), keep, scratch));
    return stringAt(scratch);
  }

  close() {
    if (this.#handle) core._linnet_tokenizer_free(this.#handle);
    this.#handle = 0;
  }

  #open() {
    if (!this.#handle) throw new LinnetError('this tokenizer is closed');
    return this.#handle;
  }
}

export class Generator {
  #file = 0;
  #handle = 0;
  // How many have started.
  #answers = 0;

  static async create(model) {
    await loadText();
    const generator = new Generator();
    generator.#file =
        withModel(model, (handle) => generator.#handle = createWithOptions(core._linnet_generator_create, handle));
    return generator;
  }

  generate(prompt, settings) {
    configure(this.#open(), settings ?? {}, false);
    return this.#start(
        stringAt, (copy) => core._linnet_generator_start(this.#handle, ...copy.string(prompt, 'the prompt')));
  }

  chat(messages, settings) {
    configure(this.#open(), settings ?? {}, false);
    return this.#start(stringAt, (copy) => {
      const structs = listOf(messages, 'the messages').map((message) => {
        if (Object.keys(message ?? {}).sort().join() !== 'content,role')
          throw new LinnetError('a message is an object with just a role and a content');
        return [copy.name(message.role, 'a role'), ...copy.string(message.content, 'a content')];
      });
      return core._linnet_generator_start_chat(this.#open(), ...copy.structs(structs));
    });
  }

  transcribe(samples, sampleRate, settings) {
    configure(this.#open(), settings ?? {}, false);
    return [...this.#listen(stringAt, samples, sampleRate)].join('');
  }

  segments(samples, sampleRate, settings) {
    configure(this.#open(), settings ?? {}, true);
    const segmentAt = (piece) =>
        ({text: stringAt(piece), start: heap().getFloat64(piece + 8, true), end: heap().getFloat64(piece + 16, true)});
    return this.#listen(segmentAt, samples, sampleRate);
  }

  get answer() {
    const answer = core._linnet_generator_answer(this.#open());
    return {
      promptIds: idsAt(answer),
      reused: word(answer + 8),
      ids: idsAt(answer + 12),
      promptSeconds: heap().getFloat64(answer + 24, true),
      decodingSeconds: heap().getFloat64(answer + 32, true),
      language: core.UTF8ToString(word(answer + 40)) || null,
      isCutOff: word(answer + 44) !== 0,
    };
  }

  cancel() {
    if (this.#handle) check(core._linnet_generator_cancel(this.#handle));
  }

  close() {
    if (!this.#handle) return;
    core._linnet_generator_free(this.#handle);
    core._free(this.#file);
    this.#handle = this.#file = 0;
  }

  #listen(read, samples, sampleRate) {
    if (!(samples instanceof Float32Array))
      throw new LinnetError('the samples must be a Float32Array of one channel, from -1 to 1');
    if (!isInt32(sampleRate)) throw new LinnetError('the sample rate must be a 32-bit integer');
    return this.#start(
        read, (copy) => core._linnet_generator_start_speech(this.#handle, ...copy.array(samples), sampleRate));
  }

  // `read` takes the address of a linnet_piece.
  #start(read, begin) {
    Arguments.pass(begin);
    return alsoAsync(this.#pieces(read, ++this.#answers));
  }

  * #pieces(read, answer) {
    for (;;) {
      const generator = this.#open();
      if (answer !== this.#answers) throw new CancelledError('the generator has started another answer');
      check(core._linnet_generator_next(generator, scratch));
      if (!word(scratch)) return;
      yield read(word(scratch));
    }
  }

  #open() {
    if (!this.#handle) throw new LinnetError('this generator is closed');
    return this.#handle;
  }
}
