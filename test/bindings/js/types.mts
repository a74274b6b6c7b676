// A program that TypeScript must accept, but for the lines that say otherwise.
import {CancelledError, Generator, Session, type TextTensor, Tokenizer} from 'linnet-runtime';
import * as blocking from 'linnet-runtime/blocking';

const session = await Session.create('model.lnt', {threads: 2, onProgress: ({loaded, total}) => loaded / (total ?? 1)});
const x = {data: new Float32Array(2), shape: [2]}, words = {data: ['a'], shape: [1]};
const outputs = await session.run({x, words, list: [x], maybe: null});
outputs.y.data.subarray(0, session.threads + session.inputs.length);
(await session.run<{words: TextTensor}>({x})).words.data[0].toUpperCase();
(await blocking.Session.create(new ArrayBuffer(0))).run({x}).y.data.subarray(0, 1);
for await (const piece of (await Generator.create(new Blob())).generate('a', {maxTokens: 1})) piece.trim();
(await (await Tokenizer.create(new URL('file:///a'))).encode('a')).map(Math.abs);
new CancelledError().message.trim();

// @ts-expect-error: it is a promise.
session.run({x}).y;
// @ts-expect-error: numbers come in a typed array.
session.run({x: {data: [1], shape: [1]}});
// @ts-expect-error: there is no such option.
Session.create('model.lnt', {thread: 2});
