// node precompile.mjs PYODIDE PYTHON DEMOS: run precompile.py in Pyodide, on those two folders.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [runtime, python, demos] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${runtime}/pyodide.mjs`));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/python", python);
pyodide.mountNodeFS("/demos", demos);
try {
  pyodide.runPython(readFileSync(new URL("precompile.py", import.meta.url), "utf8"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
