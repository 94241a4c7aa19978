// Runs the library in Pyodide, for all the demos of one page. Each request gets one reply, in order.

import createPyodideModule from "./pyodide.asm.js";
import { loadPyodide } from "./pyodide.js";

const network = fetch.bind(self);

async function load() {
  const { files, lock } = await (await network("runtime.json", { cache: "no-cache" })).json();
  const total = Object.values(files).reduce((sum, file) => sum + file.size, 0);
  let received = 0;

  async function download(name) {
    const response = await network(`${name}?v=${files[name].digest.slice(0, 12)}`);
    const counter = new TransformStream({
      transform(chunk, output) {
        postMessage({ progress: (received += chunk.length) / total });
        output.enqueue(chunk);
      },
    });
    const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
    if (bytes.byteLength !== files[name].size) throw Error(`${name} did not arrive`);
    return bytes;
  }

  // Pyodide would wait for ever on a file that fails, and needs the host to know WebAssembly's
  // media type. So it is handed the files once they are here.
  const downloads = Object.fromEntries(Object.keys(files).map((name) => [name, download(name)]));
  await Promise.all([downloads["pyodide.asm.wasm"], downloads["python_stdlib.zip"]]);
  self.fetch = async (url) =>
    new Response(await downloads[String(url).split("/").pop()], {
      headers: { "Content-Type": "application/wasm" },
    });
  const indexURL = new URL(".", location).href;
  const [pyodide, packages] = await Promise.all([
    loadPyodide({ indexURL, lockFileContents: lock, createPyodideModule }),
    downloads["packages.zip"],
  ]);
  pyodide.unpackArchive(packages, "zip");
  return pyodide.pyimport("lsq_teach.demos.page").start;
}

const loading = load();
loading.catch((error) => postMessage({ failed: String(error) }));
const players = new Map();

onmessage = async ({ data: { id, name, panels, message } }) => {
  const start = await loading;
  try {
    if (panels) players.set(id, start(name, JSON.stringify(panels)));
    postMessage({ frame: players.get(id)(JSON.stringify(message)) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
