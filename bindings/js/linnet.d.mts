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
}

/** Row-major elements. */
export interface Tensor {
  /** An input may have a Uint8ClampedArray for a Uint8Array. */
  data: Arrays[keyof Arrays]|Uint8ClampedArray;
  shape: readonly number[];
}

export interface ValueInfo {
  name: string;
  /** A key of Arrays, or another type such as "string" or "list", which only the C API takes. */
  dtype: string;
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

export class Session {
  private constructor();
  /** Takes the bytes of a .lnt file, and copies them. A seed makes random operators repeat their numbers. */
  static create(model: ArrayBuffer|ArrayBufferView, options?: {seed?: number|bigint}): Promise<Session>;

  readonly inputs: ValueInfo[];
  /** A feed may leave these out. */
  readonly inputsWithDefaults: ValueInfo[];
  readonly outputs: ValueInfo[];
  readonly state: ValueInfo[];
  readonly metadata: Map<string, string>;
  /** The files that travel with the model, such as its labels. */
  readonly attachments: Map<string, Uint8Array>;

  /** Runs on the calling thread, and returns a copy of each output by its name. */
  run(feed: Record<string, Tensor>): Record<string, Tensor>;
  getState(name: string): Tensor;
  setState(name: string, value: Tensor): void;
  resetState(): void;
  /** Frees the session's memory, which no garbage collector does. */
  close(): void;
}

/** "simd128" or "baseline". */
export function isa(): Promise<string>;
