// node text.mjs MODULE MODEL STOP: takes the model and the stop token of binding_answers.py, and prints the results of
// its cases.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

const {CancelledError, Generator, LinnetError, Session, Tokenizer} = await import(process.argv[2]);
const file = readFileSync(process.argv[3]), stop = Number(process.argv[4]);
const TEXT = '\uFEFFa\0 \u{1F426} \u00E9<|im_end|>', SAMPLING = {
  maxTokens: 40,
  temperature: 1,
  seed: 7
};
const print = (name, ...values) => console.log(name, JSON.stringify(values));
const refuses = (action, message, Type = LinnetError) =>
    assert.throws(action, (error) => error instanceof Type && message.test(error.message));

await assert.rejects(Tokenizer.create('model.lnt'), /the bytes of/);
await assert.rejects(Generator.create(file.subarray(0, 300)), /is truncated/);
const tokenizer = await Tokenizer.create(file), generator = await Generator.create(file);

const ids = tokenizer.encode(TEXT);
print('encoded', ids, tokenizer.encode(TEXT, {addSpecialTokens: false, literal: true}));
print('decoded', tokenizer.decode(ids), tokenizer.decode(BigInt64Array.from(ids, BigInt), {skipSpecialTokens: false}));
assert.deepEqual([tokenizer.encode(''), tokenizer.decode([])], [[], '']);
// This one makes the memory grow.
const long = 'bird \u{1F426}'.repeat(300000);
assert.ok(tokenizer.decode(tokenizer.encode(long)) === long);
refuses(() => tokenizer.encode('\uD83D'), /surrogate/);
refuses(() => tokenizer.encode(1), /must be a string/);
for (const wrong of [[1.5], [2 ** 32], Array(1), 'a']) refuses(() => tokenizer.decode(wrong), /the ids must be/);
tokenizer.close();
tokenizer.close();
refuses(() => tokenizer.encode('a'), /tokenizer is closed/);
refuses(() => tokenizer.decode(ids), /tokenizer is closed/);

function printAnswer(name, pieces) {
  const texts = [...pieces], answer = generator.answer;
  assert.ok(answer.promptSeconds > 0 && answer.decodingSeconds > 0 && answer.language === null);
  print(name, texts, answer.promptIds, answer.reused, answer.ids, answer.isCutOff);
  return texts.join('');
}

assert.deepEqual(generator.answer.ids, []);
const greedy = printAnswer('greedy', generator.generate(TEXT, {maxTokens: 40, topK: undefined}));
const changes = {
  sampled: {},
  temperature: {temperature: 3},
  top_k: {topK: 2},
  top_p: {topP: 0.3},
  min_p: {minP: 0.5},
  repetition_penalty: {repetitionPenalty: 50},
  seed: {seed: 2n ** 40n},
  stop: {stop: ['absent\0', String.fromCharCode(stop)]},
  stop_ids: {stopIds: [stop]},
};
for (const [name, change] of Object.entries(changes))
  printAnswer(name, generator.generate(TEXT, {...SAMPLING, ...change}));
const messages = [{role: 'system', content: 'Be brief.'}, {role: 'user', content: TEXT}];
messages.push({role: 'assistant', content: printAnswer('chat', generator.chat(messages, {maxTokens: 20}))});
printAnswer('second_turn', generator.chat([...messages, {role: 'user', content: 'More'}], {maxTokens: 20}));

refuses(() => generator.generate('a', {max_tokens: 1}), /no setting "max_tokens"/);
refuses(() => generator.generate('a', {topP: 2}), /top_p must be/);
refuses(() => generator.generate('a', {seed: '1'}), /seed must be a number/);
refuses(() => generator.generate('a'.repeat(500)), /has room for/);
refuses(() => generator.chat([{role: 'bird', content: 'a'}]), /role of a message/);
refuses(() => generator.chat([{role: 'user\0', content: 'a'}]), /null character/);
refuses(() => generator.chat([{role: 'user', text: 'a'}]), /just a role and a content/);
refuses(() => generator.transcribe(new Int16Array(100), 16000), /Float32Array/);
refuses(() => generator.segments(new Float32Array(100), 16000), /speech/);

let streamed = '';
for await (const piece of generator.generate(TEXT, {maxTokens: 40})) streamed += piece;
assert.equal(streamed, greedy);
// Only the event loop delivers this, and promises alone would give it no turn.
setImmediate(() => generator.cancel());
await assert.rejects(async () => {
  for await (const piece of generator.generate(TEXT, SAMPLING)) assert.ok(piece);
}, CancelledError);
const earlier = generator.generate(TEXT, SAMPLING), later = generator.generate(TEXT, SAMPLING);
refuses(() => earlier.next(), /another answer/, CancelledError);
assert.ok(later.next().value);
generator.close();
generator.close();
generator.cancel();
for (const use of [() => later.next(), () => generator.answer, () => generator.generate('a')])
  refuses(use, /generator is closed/);

const session = await Session.create(file);
const row = (values) => ({data: BigInt64Array.from(values, BigInt), shape: [1, values.length]});
const logits = (position, ...tokens) =>
    session.run({input_ids: row(tokens), position_ids: row(tokens.map((_, i) => position + i))}).logits;
logits(0, 1, 2);
const first = logits(2, 3);
assert.notDeepEqual(logits(2, 3), first);
session.truncate(2);
assert.deepEqual(logits(2, 3), first);
for (const wrong of [-1, 0.5, 2 ** 32, undefined]) refuses(() => session.truncate(wrong), /a length is/);
session.close();
refuses(() => session.truncate(0), /session is closed/);
