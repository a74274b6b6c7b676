// The blocking API, over the C API in core.wasm. linnet.d.mts describes it, and layout.cc the offsets.
export {CancelledError, LinnetError} from './errors.mjs';
export {isa, Session} from './session.mjs';
export {Generator, Tokenizer} from './text.mjs';
