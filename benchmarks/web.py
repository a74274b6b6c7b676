"""Times a model of the zoo in headless Chromium, on one thread and on several. scripts/benchmark/web runs it.

The contenders take turns in one page. A time is the median of all runs, as the page sees them, with their copies.
"""

import argparse
import shutil
import statistics
import tempfile
import threading
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from results import markdown, significant
from serve_isolated import server_for

import linnet

MAX_ERROR = 1e-4
MEASURE = """async ({contenders, inputs, rounds}) => {
  const arrays = {float32: Float32Array, int64: BigInt64Array, int32: Int32Array, uint8: Uint8Array};
  const bytesOf = async (url) => (await fetch(url)).arrayBuffer();
  const feed = {}, sessions = [], results = [];
  for (const [index, {name, dtype, shape}] of inputs.entries())
    feed[name] = {data: new arrays[dtype](await bytesOf(`input${index}`)), shape};
  for (const {script, model, options} of contenders) {
    const session = await (await import(script)).Session.create(await bytesOf(model), options);
    const output = [...(await session.run(feed))[session.outputs[0].name].data];
    sessions.push(session);
    results.push({threads: session.threads ?? 1, isa: session.isa ?? 'simd128', output, times: []});
  }
  // The first round does not count: the engine optimises the code only once it has run for a while.
  for (let round = 0; round <= rounds; ++round) {
    for (const [index, session] of sessions.entries()) {
      for (const end = performance.now() + 800; performance.now() < end;) {
        const start = performance.now();
        await session.run(feed);
        if (round > 0) results[index].times.push(performance.now() - start);
      }
    }
  }
  return results;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("package", type=Path, help="build-wasm/js")
    parser.add_argument("--model", default="minilm")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--baseline", type=Path, help="another version's build-wasm/js, with MODEL.lnt from its converter"
    )
    options = parser.parse_args()
    source = options.zoo / options.model
    feed, expected = dict(np.load(source / "inputs.npz")), next(iter(np.load(source / "expected.npz").values()))
    settings = [{"threads": 1, "relaxedSimd": False}, {"threads": 1}, {"threads": options.threads}]
    contenders = [{"script": "./package/index.js", "model": "model.lnt", "options": each} for each in settings]
    if options.baseline:
        contenders.insert(0, {"script": "./baseline/linnet.mjs", "model": f"baseline/{options.model}.lnt"})
    inputs = [{"name": name, "dtype": value.dtype.name, "shape": list(value.shape)} for name, value in feed.items()]

    with tempfile.TemporaryDirectory() as name, server_for(site := Path(name)) as server, sync_playwright() as driver:
        shapes = {name: value.shape for name, value in feed.items()}
        linnet.convert(source / "model.onnx", site / "model.lnt", input_shapes=shapes, check=False)
        for index, value in enumerate(feed.values()):
            value.tofile(site / f"input{index}")
        (site / "package").symlink_to(options.package.resolve())
        if options.baseline:
            (site / "baseline").symlink_to(options.baseline.resolve())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        results = page.evaluate(MEASURE, {"contenders": contenders, "inputs": inputs, "rounds": options.rounds})
        server.shutdown()
        print(f"{options.model} in Chromium {browser.version}\n")

    last = statistics.median(results[-1]["times"])
    rows = [["Module", "Threads", "Median (ms)", "Fastest (ms)", "Median over the last row's"]]
    for contender, result in zip(contenders, results, strict=True):
        label = result["isa"] if "options" in contender else "baseline"
        error = np.linalg.norm(np.array(result["output"]) - expected.ravel()) / np.linalg.norm(expected)
        if not error <= MAX_ERROR:
            raise SystemExit(f"error: {label} on {result['threads']} thread(s) is off by {error:.2g}")
        median = statistics.median(result["times"])
        times = [significant(median), significant(min(result["times"])), f"{median / last:.2f}"]
        rows.append([label, str(result["threads"]), *times])
    print(markdown(rows))


if __name__ == "__main__":
    main()
