// node api.mjs MODULE MODEL NOT NOISE: the model is y = x + total, whose state `total` becomes y. The next negates
// bools, and the last is y = w + noise, whose input w has the default 100.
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
