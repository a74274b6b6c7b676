// The asynchronous API's cases, for Node and for browsers. test_npm.py makes the models, and expected.json.

const show = (value) => JSON.stringify(value, (_, part) => {
  if (ArrayBuffer.isView(part))
    return [part.constructor.name, part.buffer.constructor.name, ...Array.from(part, String)];
  return part instanceof Map ? [...part] : part;
});
function same(got, wanted) {
  if (show(got) !== show(wanted)) throw new Error(`${show(got)?.slice(0, 500)} is not ${show(wanted).slice(0, 500)}`);
}
const floats = (...values) => ({data: Float32Array.from(values), shape: [values.length]});
const texts = (...data) => ({data, shape: [data.length]});
const tick = () => new Promise((resolve) => setTimeout(resolve, 5));

async function collect(pieces) {
  const all = [];
  for await (const piece of pieces) all.push(piece);
  return all;
}

// `read` gives a file's bytes. Returns the tier and the threads that a session gets when it asks for two.
export async function checkPackage({Session, Tokenizer, Generator, LinnetError, CancelledError}, read) {
  async function refuses(promise, message, Type = LinnetError) {
    const error = await promise.then(() => 'success', (thrown) => thrown);
    if (!(error instanceof Type && message.test(error.message))) throw new Error(`${error} is not ${message}`);
  }
  const expected = JSON.parse(new TextDecoder().decode(await read('expected.json'))), one = {threads: 1};

  async function runsTakeTheirTurnsAndRefuseBadInput() {
    const session = await Session.create('sum.lnt', one), x = floats(1, 2);
    same(session.inputs, [{name: 'x', dtype: 'float32', shape: ['n']}]);
    const first = session.run({x}), second = session.run({x: {data: floats(9, 10, 20).data.subarray(1), shape: [2]}});
    x.data.fill(100);
    same(await Promise.all([first, second]), [{y: floats(1, 2)}, {y: floats(11, 22)}]);
    await session.setState('total', floats(5, 6));
    same(await session.run(new Proxy({x: new Proxy(x, {})}, {})), {y: floats(105, 106)});
    same(await session.getState('total'), floats(105, 106));
    await session.resetState();

    await refuses(session.run({}), /"x" takes/);
    await refuses(session.run({z: x}), /no input "z"/);
    await refuses(session.run({x: {data: new Int32Array(2), shape: [2]}}), /Float32Array/);
    await refuses(session.run({x: x.data}), /Float32Array/);
    await refuses(session.run({x: {...floats(1), shape: [2]}}), /has 4 bytes/);
    await refuses(session.run({x: {...x, shape: [-2]}}), /invalid shape/);
    await refuses(session.run({x: () => 1}), /plain data/);
    await refuses(session.truncate(-1), /a length is/);
    same(await session.run({x}), {y: floats(100, 100)});
    session.close();
    session.close();
    await refuses(session.run({x}), /session is closed/);
    await refuses(session.getState('total'), /session is closed/);
  }

  async function textAndListsPass() {
    const session = await Session.create('values.lnt', {threads: 2});
    same(session.inputs[1], {name: 'list', dtype: 'list', shape: null, containers: ['list'], itemDtype: 'string'});
    const words = texts('\uFEFFa\0b', '', '\u{1F426} \u00E9'), list = [texts('x'), texts()];
    const twice = texts(...words.data.map((word) => word + word)), no = {data: Uint8Array.of(0), shape: []};
    same(await session.run({words, list, maybe: null}), {twice, longer: [...list, twice], has: no, same: null});
    const outputs = await session.run({words: texts(), list: [], maybe: floats(3)});
    same([outputs.longer, outputs.has.data[0], outputs.same], [[texts()], 1, floats(3)]);
    // This one makes the memory grow.
    const long = texts('bird '.repeat(2 ** 21));
    same((await session.run({words: long, list})).twice.data[0] === long.data[0].repeat(2), true);

    await refuses(session.run({words: texts(1), list}), /an element of "words" must be a string/);
    await refuses(session.run({words: texts('\uD83D'), list}), /surrogate/);
    await refuses(session.run({words: {...words, shape: [4]}, list}), /shape \[4\] needs/);
    await refuses(session.run({words, list: words}), /"list" is a list/);
    await refuses(session.run({words, list: [floats(1)]}), /an item of "list" takes/);
    session.close();
  }

  async function eventsRunDuringARunAndCloseEndsIt() {
    const session = await Session.create('endless.lnt', {threads: 2});
    const feed = {x: {data: new Float32Array(256 * 256), shape: [256, 256]}};
    const runs = [session.run(feed), session.run(feed)];
    for (let i = 0; i < 20; ++i) same(await Promise.race([...runs, tick().then(() => 'tick')]), 'tick');
    session.close();
    await Promise.all(runs.map((run) => refuses(run, /closed during this call/, CancelledError)));
  }

  async function threadsGiveTheSameBits() {
    const data = new Float32Array(new Uint8Array(await read('image')).buffer), scores = [];
    let runtime;
    for (const threads of [1, 2]) {
      const session = await Session.create('ultraface.lnt', {threads}), [{name, shape}] = session.inputs;
      scores.push((await session.run({[name]: {data, shape}})).scores.data);
      runtime = [session.isa, session.threads];
      session.close();
    }
    same(scores[0], scores[1]);
    same(expected.scores.every((score, i) => Math.abs(scores[1][i] - score) < 1e-4), true);
    return runtime;
  }

  async function loadingShowsProgress() {
    const bytes = await read('ultraface.lnt'), size = bytes.length;
    const inThree = new ReadableStream({
      start(controller) {
        for (const [begin, end] of [[0, 1], [1, 1000], [1000, size]]) controller.enqueue(bytes.subarray(begin, end));
        controller.close();
      }
    });
    async function progressOf(source) {
      const reports = [], onProgress = ({loaded, total}) => reports.push([loaded, total]);
      (await Session.create(source, {...one, onProgress})).close();
      return reports;
    }
    same(await progressOf(new Response(inThree)), [[1, null], [1000, null], [size, null], [size, size]]);
    for (const source of ['ultraface.lnt', bytes, new Blob([bytes])]) {
      const reports = await progressOf(source);
      same([reports[0][1], reports.at(-1)], [size, [size, size]]);
    }

    const loading = new AbortController(), reason = new RangeError('enough');
    const options = {...one, signal: loading.signal, onProgress: () => loading.abort(reason)};
    await refuses(Session.create('ultraface.lnt', options), /enough/, RangeError);
    await refuses(Session.create('absent.lnt', one), /cannot load absent.lnt: .*(404|ENOENT)/);
    await refuses(Session.create(bytes.subarray(0, 300), one), /is truncated/);
    await refuses(Session.create(7, one), /must be a URL/);
    await refuses(Session.create(bytes, {threads: 1.5}), /threads is an integer/);
    await refuses(Session.create(bytes, {thread: 2}), /no option "thread"/);
  }

  async function tokenizersAndGeneratorsAgreeWithPython() {
    const tokenizer = await Tokenizer.create('chat.lnt'), {text, ids} = expected;
    same(await tokenizer.encode(text), ids);
    same(await tokenizer.decode(new Set([97, 98])), 'ab');
    await refuses(tokenizer.encode(1), /must be a string/);
    tokenizer.close();
    await refuses(tokenizer.encode(text), /tokenizer is closed/);

    const generator = await Generator.create('chat.lnt', {threads: 2, relaxedSimd: false}), settings = {maxTokens: 20};
    same(await collect(generator.generate(text, settings)), expected.generated);
    same((await generator.getAnswer()).promptIds, ids);
    same(await collect(generator.chat([{role: 'user', content: text}], settings)), expected.chat);
    await refuses(collect(generator.generate(text, {topP: 2})), /top_p must be/);
    await refuses(generator.transcribe(new Int16Array(100), 16000), /Float32Array/);
    await refuses(collect(generator.segments(new Float32Array(100), 16000)), /speech/);
    const earlier = generator.generate(text, settings), later = generator.generate(text, settings);
    await refuses(earlier.next(), /another answer/, CancelledError);
    same((await later.next()).value, expected.generated[0]);
    generator.cancel();
    await refuses(later.next(), /cancelled/, CancelledError);
    generator.close();
    await refuses(collect(generator.generate(text)), /generator is closed/);
  }

  await runsTakeTheirTurnsAndRefuseBadInput();
  await textAndListsPass();
  await eventsRunDuringARunAndCloseEndsIt();
  await loadingShowsProgress();
  await tokenizersAndGeneratorsAgreeWithPython();
  return threadsGiveTheSameBits();
}
