// The blocking API, and the types that it shares with the asynchronous one.

/** The array that holds each type. float16 and bfloat16 are bit patterns, and any bool but 0 is true. */
export interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
}

/** Row-major elements. */
export interface Tensor<Data = Exclude<Arrays[keyof Arrays], string[]>|Uint8ClampedArray> {
  /** An input may have a Uint8ClampedArray for a Uint8Array. */
  data: Data;
  shape: readonly number[];
}

export type TextTensor = Tensor<readonly string[]>;

/** An input or an output. A list is an array, and an optional is its value or null. */
export type Value = Tensor|TextTensor|readonly Value[]|null;

export interface ValueInfo {
  name: string;
  /** A key of Arrays, "list" for a list or an optional, or another type such as "int4", which only the C API takes. */
  dtype: string;
  /** Of a "list": what holds its tensors, from the outside in, and their type. */
  containers?: ('list'|'optional')[];
  itemDtype?: string;
  /** An open size is its name, or null. The shape is null if the rank is unknown. */
  shape: (number|string|null)[]|null;
  /** A second name, such as a TFLite signature gives. A feed may use it, and the results have both. */
  alias?: string;
  /** For a quantised tensor, real = (stored - zeroPoint) * scale. */
  scale?: number;
  zeroPoint?: number;
}

/** A bad model or input, or use after close. */
export class LinnetError extends Error {}
/** An answer was cancelled, its generator has started another, or `close` has ended a call that was under way. */
export class CancelledError extends LinnetError {}

/** What a session tells of its model. */
export interface ModelInfo {
  readonly inputs: ValueInfo[];
  /** A feed may leave these out. */
  readonly inputsWithDefaults: ValueInfo[];
  readonly outputs: ValueInfo[];
  readonly state: ValueInfo[];
  readonly metadata: Map<string, string>;
  /** The files that travel with the model, such as its labels. */
  readonly attachments: Map<string, Uint8Array>;
}

export interface Session extends ModelInfo {}
export class Session {
  private constructor();
  /** Takes the bytes of a .lnt file, and copies them. A seed makes random operators repeat their numbers. */
  static create(model: ArrayBuffer|ArrayBufferView, options?: {seed?: number|bigint}): Promise<Session>;

  /**
   * Runs on the calling thread, and returns a copy of each output by its name. For outputs other than tensors of
   * numbers, name their types: `run<{words: TextTensor}>(feed)`.
   */
  run<Outputs = Record<string, Tensor>>(feed: Record<string, Value>): Outputs;
  getState(name: string): Tensor;
  setState(name: string, value: Tensor): void;
  resetState(): void;
  /** Rewinds a decoder to its first `length` tokens, without a copy. */
  truncate(length: number): void;
  /** Frees the session's memory, which no garbage collector does. */
  close(): void;
}

/** The tokenizer of a model that was converted from a folder, or from a tokenizer.json. */
export class Tokenizer {
  private constructor();
  static create(model: ArrayBuffer|ArrayBufferView): Promise<Tokenizer>;

  /** It neither pads nor truncates. With `literal`, the text of a special token stays text. */
  encode(text: string, options?: {addSpecialTokens?: boolean, literal?: boolean}): number[];
  decode(ids: Iterable<number|bigint>, options?: {skipSpecialTokens?: boolean}): string;
  close(): void;
}

/** Those that are left out are the publisher's. linnet/text.h describes each. */
export interface Settings {
  maxTokens?: number;
  temperature?: number;
  topK?: number;
  topP?: number;
  minP?: number;
  repetitionPenalty?: number;
  seed?: number|bigint;
  stop?: string|readonly string[];
  stopIds?: readonly number[];
  language?: string;
  translate?: boolean;
}

export interface Message {
  role: 'system'|'user'|'assistant';
  content: string;
}

/** A phrase of speech, with its times in seconds. */
export interface Segment {
  text: string;
  start: number;
  end: number;
}

/** What a generator has read and written for one answer. */
export interface Answer {
  promptIds: number[];
  /** How many of those it had read before. */
  reused: number;
  /** With the stop token, if one came. */
  ids: number[];
  /** Until the first token, and since. */
  promptSeconds: number;
  decodingSeconds: number;
  /** Of speech, once it is known. */
  language: string|null;
  /** Whether it ended at maxTokens, or at the end of the context. */
  isCutOff: boolean;
}

/** Each step runs the model on the calling thread. `for await` lets events run between the steps. */
export type Pieces<T> = IterableIterator<T>&AsyncIterable<T>;

/** Writes text with a model that was converted from a folder. It gives one answer at a time. */
export class Generator {
  private constructor();
  static create(model: ArrayBuffer|ArrayBufferView): Promise<Generator>;

  /** What follows the prompt, or for an encoder-decoder its answer. */
  generate(prompt: string, settings?: Settings): Pieces<string>;
  /** The assistant's next message. What earlier calls have read is not read again. */
  chat(messages: Iterable<Message>, settings?: Settings): Pieces<string>;
  /** The words in one channel of samples from -1 to 1. */
  transcribe(samples: Float32Array, sampleRate: number, settings?: Settings): string;
  /** The same phrase by phrase, with the times. */
  segments(samples: Float32Array, sampleRate: number, settings?: Settings): Pieces<Segment>;
  /** The latest answer, so far. */
  readonly answer: Answer;
  /** Makes the next step of the answer under way throw CancelledError. */
  cancel(): void;
  close(): void;
}

/** "simd128" or "baseline". */
export function isa(): Promise<string>;
