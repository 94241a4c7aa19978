// The page's one Python, in a worker. It starts loading when this file is imported.

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const waiting = [];
let failure = null;

/** Called with the fraction of the download that has arrived. */
export const onProgress = new Set();

function fail(reason) {
  failure = Error(reason);
  worker.terminate();
  for (const { reject } of waiting.splice(0)) reject(failure);
}

worker.onerror = (event) => fail(event.message ?? "The worker did not load");
worker.onmessage = ({ data }) => {
  if ("progress" in data) onProgress.forEach((show) => show(data.progress));
  else if ("failed" in data) fail(data.failed);
  else if ("error" in data) waiting.shift().reject(Error(data.error));
  else waiting.shift().resolve(JSON.parse(data.frame));
};

/** The frame that answers a request. */
export function ask(request) {
  return new Promise((resolve, reject) => {
    if (failure) return reject(failure);
    waiting.push({ resolve, reject });
    worker.postMessage(request);
  });
}
