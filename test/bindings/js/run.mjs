// node run.mjs MODULE OPTIONS: runs model.lnt on the inputs in0, in1 and so on, writes out0, out1 and so on, and prints
// the tier and the threads. It takes either API.
import {readFileSync, writeFileSync} from 'node:fs';

const {Session, isa} = await import(process.argv[2]);
const session = await Session.create(readFileSync('model.lnt'), JSON.parse(process.argv[3]));
const feed = Object.fromEntries(session.inputs.map(({name, dtype, shape}, i) => {
  const bytes = new Uint8Array(readFileSync(`in${i}`));
  return [name, {data: new (dtype === 'int64' ? BigInt64Array : Float32Array)(bytes.buffer), shape}];
}));
const outputs = await session.run(feed);
session.outputs.forEach(({name}, i) => writeFileSync(`out${i}`, outputs[name].data));
// The session is left open, and the process must end all the same.
console.log(session.isa ?? await isa(), session.threads ?? 1);
