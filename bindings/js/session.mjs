// Session, over linnet/linnet.h.
import {Arguments} from './arguments.mjs';
import {LinnetError} from './errors.mjs';
import {bytesAt, check, core, createWithOptions, load, scratch, withModel, word} from './heap.mjs';
import {Declaration} from './values.mjs';

// What `find` gives for the indices from 0, until that is null.
function* eachOf(model, find) {
  for (let address, index = 0; (address = find(model, index)); ++index) yield address;
}

const declarationsOf = (model, find) => Array.from(eachOf(model, find), (address) => new Declaration(address));
const infosOf = (declarations) => declarations.map(({info}) => info);

function metadataOf(model) {
  const entry = (_, index) => [core._linnet_model_metadata_key, core._linnet_model_metadata_value].map(
      (part) => core.UTF8ToString(part(model, index)));
  return new Map(Array.from({length: core._linnet_model_metadata_count(model)}, entry));
}

function attachmentsOf(model) {
  const entry = (file) => [core.UTF8ToString(word(file)), bytesAt(word(file + 4), word(file + 8)).slice()];
  return new Map(Array.from(eachOf(model, core._linnet_model_attachment), entry));
}

function indexOf(role, declarations, name) {
  const index = declarations.findIndex(({info}) => info.name === name || (info.alias ?? info.name) === name);
  if (index >= 0) return index;
  throw new LinnetError(
      `the model has no ${role} "${String(name)}"; it has ${JSON.stringify(declarations.map(({info}) => info.name))}`);
}

export async function isa() {
  await load();
  return core.UTF8ToString(core._linnet_isa());
}

export class Session {
  #file = 0;
  #handle = 0;
  // Those with defaults come last.
  #inputs;
  #outputs;
  #state;

  static async create(model, {seed} = {}) {
    if (seed !== undefined && !(Number.isInteger(seed) && seed >= 0 && seed < 2 ** 64) &&
        !(typeof seed === 'bigint' && BigInt.asUintN(64, seed) === seed))
      throw new LinnetError('a seed is an integer of up to 64 bits, and not negative');
    await load();
    const session = new Session();
    session.#file = withModel(model, (handle) => {
      session.#inputs = declarationsOf(handle, core._linnet_model_input);
      session.#outputs = declarationsOf(handle, core._linnet_model_output);
      session.#state = declarationsOf(handle, core._linnet_model_state);
      session.inputs = infosOf(session.#inputs);
      session.inputsWithDefaults = session.inputs.splice(core._linnet_model_input_count(handle));
      session.outputs = infosOf(session.#outputs);
      session.state = infosOf(session.#state);
      session.metadata = metadataOf(handle);
      session.attachments = attachmentsOf(handle);
      session.#handle = createWithOptions(core._linnet_session_create, handle, seed);
    });
    return session;
  }

  run(feed) {
    this.#open();
    const given = new Map();
    for (const [name, value] of Object.entries(feed ?? {})) {
      const index = indexOf('input', this.#inputs, name), {info} = this.#inputs[index];
      if (value === undefined) continue;
      if (given.has(index)) throw new LinnetError(`the feed has input "${info.name}" twice: also as "${info.alias}"`);
      given.set(index, value);
    }
    Arguments.pass((copy) => {
      const tensors = this.#inputs.map(
          (input, index) => (index < this.inputs.length || given.has(index)) && input.write(given.get(index), copy));
      // Reading the feed may have run the application's code, and that may have closed the session.
      const session = this.#open();
      tensors.forEach((tensor, index) => {
        check(
            tensor ? core._linnet_session_set_input(session, index, tensor) :
                     core._linnet_session_use_default(session, index));
      });
      return core._linnet_session_run(session);
    });
    return Object.fromEntries(this.#outputs.flatMap((output, index) => {
      check(core._linnet_session_output(this.#handle, index, scratch));
      const value = output.read(scratch), {name, alias} = output.info;
      return [[name, value], [alias ?? name, value]];
    }));
  }

  getState(name) {
    const index = indexOf('state', this.#state, name);
    check(core._linnet_session_get_state(this.#open(), index, scratch));
    return this.#state[index].read(scratch);
  }

  setState(name, value) {
    const index = indexOf('state', this.#state, name);
    Arguments.pass((copy) => {
      const tensor = this.#state[index].write(value, copy);
      return core._linnet_session_set_state(this.#open(), index, tensor);
    });
  }

  resetState() { check(core._linnet_session_reset_state(this.#open())); }

  truncate(length) {
    if (!Number.isInteger(length) || length < 0 || length >= 2 ** 32)
      throw new LinnetError('a length is an integer of up to 32 bits, and not negative');
    check(core._linnet_session_truncate(this.#open(), length));
  }

  close() {
    core._linnet_session_free(this.#handle);
    core._free(this.#file);
    this.#handle = this.#file = 0;
  }

  #open() {
    if (!this.#handle) throw new LinnetError('this session is closed');
    return this.#handle;
  }
}
