// Runs the model that is dropped on index.html on the picture that is dropped there.
import {Session} from './index.js';

// The mean and the deviation of red, green and blue.
const RANGES = {
  imagenet: [[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]],
  centred: [[127.5, 127.5, 127.5], [127.5, 127.5, 127.5]],
  unit: [[0, 0, 0], [255, 255, 255]],
  bytes: [[0, 0, 0], [1, 1, 1]],
};
const OPEN_SIDE = 224, LEAST_SCORE = 0.7, MOST_OVERLAP = 0.3, MOST_BOXES = 100;

const element = (id) => document.getElementById(id);
let session, picture, labels = [];

function say(text, isError = false) {
  element('status').textContent = text;
  element('status').className = isError ? 'error' : '';
}

const showProgress = ({loaded, total}) => say(`Loading: ${Math.round(100 * loaded / (total || 1))}%`);

function toTensor({name, dtype, shape}) {
  const isPlanar = shape?.[1] === 3;
  if (shape?.length !== 4 || (!isPlanar && shape[3] !== 3) || !['float32', 'uint8'].includes(dtype))
    throw new Error(`the input "${name}" is not a picture of three channels`);
  const [height, width] = shape.slice(isPlanar ? 2 : 1).map((size) => typeof size === 'number' ? size : OPEN_SIDE);
  const context = new OffscreenCanvas(width, height).getContext('2d');
  context.imageSmoothingQuality = 'high';
  context.drawImage(picture, 0, 0, width, height);
  const pixels = context.getImageData(0, 0, width, height).data, count = width * height;
  const [mean, deviation] = RANGES[dtype === 'uint8' ? 'bytes' : element('range').value];
  const data = new (dtype === 'uint8' ? Uint8Array : Float32Array)(3 * count);
  for (let c = 0; c < 3; ++c) {
    const from = element('bgr').checked ? 2 - c : c;
    for (let i = 0; i < count; ++i)
      data[isPlanar ? c * count + i : 3 * i + c] = (pixels[4 * i + from] - mean[from]) / deviation[from];
  }
  return {data, shape: isPlanar ? [1, 3, height, width] : [1, height, width, 3]};
}

const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);

function overlap(a, b) {
  const shared = area(a.map((side, i) => (i < 2 ? Math.max : Math.min)(side, b[i])));
  return shared / (area(a) + area(b) - shared);
}

// For detectors with the outputs of UltraFace: corners from 0 to 1, and scores whose first class is the background.
function findBoxes({boxes, scores}) {
  if (boxes?.shape.at(-1) !== 4 || scores?.shape[1] !== boxes.shape[1]) return null;
  const classes = scores.shape.at(-1), kept = [];
  const candidates = Array.from(
      {length: boxes.shape[1]}, (_, i) => ({
                                  score: Math.max(...scores.data.subarray(classes * i + 1, classes * (i + 1))),
                                  box: [...boxes.data.subarray(4 * i, 4 * i + 4)],
                                }));
  for (const {box} of candidates.filter(({score}) => score > LEAST_SCORE).sort((a, b) => b.score - a.score)) {
    if (kept.length < MOST_BOXES && kept.every((other) => overlap(box, other) < MOST_OVERLAP)) kept.push(box);
  }
  return kept;
}

function draw(boxes) {
  const canvas = element('view'), {width, height} = picture;
  Object.assign(canvas, {width, height, hidden: false});
  const context = canvas.getContext('2d');
  context.drawImage(picture, 0, 0);
  Object.assign(context, {strokeStyle: '#0f0', lineWidth: Math.max(width / 200, 2)});
  for (const [left, top, right, bottom] of boxes)
    context.strokeRect(left * width, top * height, (right - left) * width, (bottom - top) * height);
}

function summarise([name, {data, shape}]) {
  const heading = `${name} [${shape}]`, digits = (value) => Number(value).toPrecision(4);
  if (data.length !== shape.at(-1)) return `${heading}: ${Array.from(data.subarray(0, 6), digits).join(' ')} ...`;
  const best = [...data.keys()].sort((a, b) => Number(data[b]) - Number(data[a])).slice(0, 5);
  return [heading, ...best.map((i) => `  ${labels[i] || `class ${i}`}: ${digits(data[i])}`)].join('\n');
}

async function update(files = []) {
  element('result').textContent = '';
  for (const file of files) {
    if (/\.txt$/i.test(file.name)) {
      labels = (await file.text()).split(/\r\n?|\n/);
    } else if (file.type.startsWith('image/')) {
      picture = await createImageBitmap(file);
    } else {
      session?.close();
      session = null;
      session = await Session.create(file, {onProgress: showProgress});
    }
  }
  if (picture) draw([]);
  if (!session || !picture) return say(`Now drop a ${session ? 'picture' : 'model'}.`);
  if (session.inputs.length !== 1) throw new Error(`the model takes ${session.inputs.length} inputs, not one picture`);
  const feed = {[session.inputs[0].name]: toTensor(session.inputs[0])};
  const timed = async () => {
    const start = performance.now();
    return [await session.run(feed), (performance.now() - start).toFixed(1)];
  };
  const [, first] = await timed(), [outputs, next] = await timed(), boxes = findBoxes(outputs);
  draw(boxes ?? []);
  element('result').textContent =
      [...(boxes ? [`${boxes.length} found`] : []), ...Object.entries(outputs).map(summarise)].join('\n');
  const threads = session.threads === 1 ? '1 thread' : `${session.threads} threads`;
  say(`${next} ms a run, and ${first} ms the first time (${session.isa}, ${threads}).`);
}

// One at a time, since an update may close the session of the one before.
let latest = Promise.resolve();
const attempt = (files) => latest = latest.then(() => update(files)).catch((error) => say(error.message, true));
element('files').onchange = (event) => attempt([...event.target.files]);
element('range').onchange = element('bgr').onchange = () => attempt();
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  attempt([...event.dataTransfer.files]);
};
