// node run.mjs MODULE: runs model.lnt on the inputs in0, in1 and so on, writes out0, out1 and so on, and prints the
// tier and the milliseconds of the fastest run.
import {readFileSync, writeFileSync} from 'node:fs';

const {Session, isa} = await import(process.argv[2]);
const session = await Session.create(readFileSync('model.lnt'));
const feed = Object.fromEntries(session.inputs.map(({name, dtype, shape}, i) => {
  const bytes = new Uint8Array(readFileSync(`in${i}`));
  return [name, {data: new (dtype === 'int64' ? BigInt64Array : Float32Array)(bytes.buffer), shape}];
}));
let fastest = Infinity;
// An engine optimises the code only once it has run for a while.
for (const end = performance.now() + 1500; performance.now() < end;) {
  const start = performance.now(), outputs = session.run(feed);
  fastest = Math.min(fastest, performance.now() - start);
  session.outputs.forEach(({name}, i) => writeFileSync(`out${i}`, outputs[name].data));
}
console.log(await isa(), fastest);
