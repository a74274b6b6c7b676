// node api.mjs MODULE MODEL NOT NOISE LABELLED: the model is y = x + total, whose state `total` becomes y. The next
// negates bools, the third is y = w + noise, whose input w has the default 100, and the last is tflite_labelled.py's.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

const {Session, LinnetError} = await import(process.argv[2]);
const file = readFileSync(process.argv[3]);
const floats = (...values) => ({data: Float32Array.from(values), shape: [values.length]});
const refuses = (action, message) =>
    assert.throws(action, (error) => error instanceof LinnetError && message.test(error.message));

await assert.rejects(Session.create(file.subarray(0, 300)), /is truncated/);
await assert.rejects(Session.create('model.lnt'), LinnetError);
const session = await Session.create(file);
assert.deepEqual(session.inputs, [{name: 'x', dtype: 'float32', shape: ['n']}]);
const first = session.run({x: floats(1, 2)});
assert.deepEqual(session.run({x: floats(1, 2)}), {y: floats(2, 4)});
session.setState('total', floats(10, 20));
session.run({x: floats(1, 2)});
assert.deepEqual(session.getState('total'), floats(11, 22));
session.resetState();

refuses(() => session.run({}), /"x" takes/);
refuses(() => session.run({z: floats(1)}), /no input "z"/);
refuses(() => session.run({x: {data: new Int32Array(2), shape: [2]}}), /Float32Array/);
refuses(() => session.run({x: {...floats(1), shape: [2]}}), /has 4 bytes/);
refuses(() => session.run({x: {...floats(1), shape: Array(20).fill(1)}}), /rank 20/);
refuses(() => session.run({x: {...floats(1), shape: Array(1)}}), /array of integers/);
// This one also makes the memory grow.
refuses(() => session.run({x: {data: new Float32Array(2 ** 24), shape: [2 ** 24]}}), /16777216/);
assert.deepEqual(session.run({x: floats(1, 2)}), first);

session.close();
session.close();
refuses(() => session.run({x: floats(1, 2)}), /closed/);
refuses(() => session.getState('total'), /closed/);
assert.deepEqual(first, {y: floats(1, 2)});

const negation = await Session.create(readFileSync(process.argv[4]));
assert.deepEqual(negation.run({x: {data: Uint8ClampedArray.of(0, 1, 255), shape: [3]}}).y.data, Uint8Array.of(1, 0, 0));
negation.close();

const noisy = readFileSync(process.argv[5]);
const draw = async (options, feed) => (await Session.create(noisy, options)).run(feed).y.data[0];
assert.equal(await draw({seed: 7}), await draw({seed: 7n}));
assert.notEqual(await draw(), await draw());
assert.deepEqual([await draw(), await draw({}, {w: floats(5)})].map(Math.floor), [100, 5]);
await assert.rejects(Session.create(noisy, {seed: -1}), /a seed is/);

const labelled = await Session.create(readFileSync(process.argv[6]));
assert.deepEqual([...labelled.inputs, ...labelled.outputs], [
  {name: 'image', dtype: 'int8', shape: [2], alias: 'pixels', scale: 0.5, zeroPoint: -3},
  {name: 'scores', dtype: 'uint8', shape: [2], alias: 'species', scale: 0.25, zeroPoint: 200},
  {name: 'real', dtype: 'float32', shape: [2]},
]);
const pair = (type, ...values) => ({data: type.from(values), shape: [2]});
const image = pair(Int8Array, -5, 4), scores = pair(Uint8Array, 196, 214);
for (const feed of [{image}, {pixels: image}])
  assert.deepEqual(labelled.run(feed), {scores, species: scores, real: floats(-1, 3.5)});
labelled.close();
assert.deepEqual(labelled.metadata, new Map([['name', 'Birds \u{1F426}']]));
assert.deepEqual([...labelled.attachments.keys()], ['TFLITE_METADATA', 'labels \u{1F426}.bin', 'empty']);
assert.deepEqual([...labelled.attachments.values()].slice(1), [Uint8Array.of(1, 0, 255), Uint8Array.of()]);
