// The asynchronous API. Each session, generator and tokenizer lives in a Worker of its own, and answers calls in their
// order.
import type {Answer, Message, ModelInfo, Segment, Settings, Tensor, Value} from './linnet.mjs';

export {CancelledError, LinnetError} from './linnet.mjs';
export type {Answer, Arrays, Message, ModelInfo, Segment, Settings, Tensor, TextTensor, Value, ValueInfo} from './linnet.mjs';

/** The global that linnet.global.js defines. */
export as namespace linnet;

/** A .lnt file, or where it is. In Node, a string may be a path. */
export type ModelSource = string|URL|Response|Blob|ArrayBuffer|ArrayBufferView;

/** Bytes of the model's file. The total is null while it is unknown. In the last report both are equal. */
export interface Progress {
  loaded: number;
  total: number|null;
}

export interface LoadOptions {
  onProgress?: (progress: Progress) => void;
  /** Stops the loading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface RuntimeOptions extends LoadOptions {
  /**
   * 0 means one for each core, and the default is that but at most 4. A page that is not cross-origin isolated gets
   * one. Results do not depend on it.
   */
  threads?: number;
  /** With false, results have the same bits on every device, and take longer. */
  relaxedSimd?: boolean;
}

export interface SessionOptions extends RuntimeOptions {
  /** Makes random operators repeat their numbers. */
  seed?: number|bigint;
}

/** What a session or a generator runs on. */
export interface Runtime {
  readonly threads: number;
  readonly isa: 'relaxed_simd'|'simd128'|'baseline';
}

/** Where the Worker's script and the .wasm files are, if not beside this script. */
export function setRuntimeFolder(folder: string|URL): void;

export interface Session extends ModelInfo, Runtime {}
export class Session {
  private constructor();
  static create(model: ModelSource, options?: SessionOptions): Promise<Session>;

  /**
   * Copies the inputs at once, and gives each output by its name. For outputs other than tensors of numbers, name their
   * types: `run<{words: TextTensor}>(feed)`.
   */
  run<Outputs = Record<string, Tensor>>(feed: Record<string, Value>): Promise<Outputs>;
  getState(name: string): Promise<Tensor>;
  setState(name: string, value: Tensor): Promise<void>;
  resetState(): Promise<void>;
  /** Rewinds a decoder to its first `length` tokens, without a copy. */
  truncate(length: number): Promise<void>;
  /** Frees the threads and the memory, which no garbage collector does. Calls under way reject with CancelledError. */
  close(): void;
}

/** The tokenizer of a model that was converted from a folder, or from a tokenizer.json. */
export class Tokenizer {
  private constructor();
  static create(model: ModelSource, options?: LoadOptions): Promise<Tokenizer>;

  /** It neither pads nor truncates. With `literal`, the text of a special token stays text. */
  encode(text: string, options?: {addSpecialTokens?: boolean, literal?: boolean}): Promise<number[]>;
  decode(ids: Iterable<number|bigint>, options?: {skipSpecialTokens?: boolean}): Promise<string>;
  close(): void;
}

export interface Generator extends Runtime {}
/** Writes text with a model that was converted from a folder. It gives one answer at a time, as that is read. */
export class Generator {
  private constructor();
  static create(model: ModelSource, options?: RuntimeOptions): Promise<Generator>;

  /** What follows the prompt, or for an encoder-decoder its answer. */
  generate(prompt: string, settings?: Settings): AsyncIterableIterator<string>;
  /** The assistant's next message. What earlier calls have read is not read again. */
  chat(messages: Iterable<Message>, settings?: Settings): AsyncIterableIterator<string>;
  /** The words in one channel of samples from -1 to 1. */
  transcribe(samples: Float32Array, sampleRate: number, settings?: Settings): Promise<string>;
  /** The same phrase by phrase, with the times. */
  segments(samples: Float32Array, sampleRate: number, settings?: Settings): AsyncIterableIterator<Segment>;
  /** The latest answer, so far. */
  getAnswer(): Promise<Answer>;
  /** Makes the next step of the answer under way reject with CancelledError. */
  cancel(): void;
  close(): void;
}
