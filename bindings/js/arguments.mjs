// Arrays and text on their way into the module's memory, and text on its way out.
import {LinnetError} from './errors.mjs';
import {bytesAt, check, copyIn, core, word} from './heap.mjs';

// By default the decoder would drop a U+FEFF at the start.
const encoder = new TextEncoder(), decoder = new TextDecoder('utf-8', {ignoreBOM: true});

// Of a linnet_string. The decoder takes no shared memory, so it gets a copy.
export const stringAt = (address) => decoder.decode(bytesAt(word(address), word(address + 4)).slice());
export const isInt32 = (value) => typeof value === 'number' && (value | 0) === value;

export function listOf(values, role) {
  if (typeof values !== 'object' || !values?.[Symbol.iterator]) throw new LinnetError(`${role} must be an array`);
  return [...values];
}

function encode(text, role) {
  if (typeof text !== 'string') throw new LinnetError(`${role} must be a string`);
  if (/\p{Surrogate}/u.test(text)) throw new LinnetError(`${role} holds half of a surrogate pair`);
  return encoder.encode(text);
}

// Copies of a call's arguments in the module's memory. Arrays and strings are an address and a count.
export class Arguments {
  #copies = [];

  // Checks the status that `call` returns, and frees the copies.
  static pass(call) {
    const copies = new Arguments();
    try {
      check(call(copies));
    } finally {
      for (const copy of copies.#copies) core._free(copy);
    }
  }

  // Just the address.
  joined(arrays) {
    this.#copies.push(copyIn(arrays));
    return this.#copies.at(-1);
  }

  array(data) { return [this.joined([data]), data.length]; }

  // Each struct is an array of 32-bit words.
  structs(structs) { return [this.array(Int32Array.from(structs.flat()))[0], structs.length]; }

  ids(ids, role) {
    const values = listOf(ids, role).map((id) => typeof id === 'bigint' ? Number(id) : id);
    if (!values.every(isInt32)) throw new LinnetError(`${role} must be 32-bit integers`);
    return this.array(Int32Array.from(values));
  }

  string(text, role) { return this.array(encode(text, role)); }

  // An array of linnet_string. `role` is that of one of them.
  strings(texts, role) {
    const encoded = Array.from(texts, (text) => encode(text, role));
    let end = this.joined(encoded);
    return this.structs(encoded.map(({length}) => [(end += length) - length, length]));
  }

  // Just the address of a string that ends with a zero.
  name(text, role) {
    const [address] = this.string(text, role);
    if (text.includes('\0')) throw new LinnetError(`${role} holds a null character`);
    return address;
  }
}
