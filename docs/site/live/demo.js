// Brings a page's demos to life. Python computes every frame: there are no statistics here.

import { connect } from "./controls.js";
import { ask, onProgress } from "./python.js";
import { mount } from "./view.js";

async function run(root, id) {
  const status = root.querySelector(".lsq-status [role=status]");
  const progress = root.querySelector("progress");
  const retry = root.querySelector(".lsq-status button");
  const inputs = root.querySelector(".lsq-inputs");
  const narrow = matchMedia(root.querySelector("source").media);
  const queue = []; // the first is with Python
  const changed = () => dispatchEvent(new Event("lsq-changed")); // its own page then refits it
  let layouts, show, view, values;

  function report(state, text = "") {
    root.dataset.state = state;
    status.textContent = text;
    progress.hidden = state !== "loading";
    retry.hidden = state !== "failed";
    inputs.disabled = state !== "live";
    changed();
  }

  function paint(frame) {
    view.paint(frame);
    values = frame.values;
    for (const [label, value] of Object.entries(values))
      if (!queue.some((message) => message.set === label)) show(label, value);
  }

  // While Python is busy, a slider's newest value replaces the one that was waiting.
  async function send(message) {
    if (queue.length > 1 && message.set && queue.at(-1).set === message.set) queue.pop();
    if (queue.push(message) > 1) return;
    if (status.textContent) status.textContent = "";
    root.setAttribute("aria-busy", true);
    while (queue.length) {
      const frame = await ask({ id, message: queue[0] }).catch((error) => {
        console.error(error);
        status.textContent = "That could not be computed. Try other values, or press Reset.";
      });
      queue.shift();
      if (frame) paint(frame);
    }
    root.removeAttribute("aria-busy");
  }

  // Start in the layout that suits the screen. If a phone is turned, carry the state over.
  async function start() {
    const demo = narrow.matches ? layouts.narrow : layouts.wide;
    const { seed = 1, ...settings } = values ?? {};
    const messages = Array(seed - 1).fill({ press: "New draw" });
    messages.push(...Object.entries(settings).map(([set, value]) => ({ set, value })));
    let frame = await ask({ id, name: demo.name, panels: demo.panels, message: {} });
    for (const message of messages) frame = await ask({ id, message });
    const element = document.createElement("div");
    element.className = "lsq-view";
    view?.dispose();
    root.querySelector(".lsq-view").replaceWith(element);
    view = mount(element, { ...demo, frame }, send, 2);
    changed();
  }

  retry.onclick = () => location.reload();
  report("loading", "Loading Python…");
  onProgress.add((fraction) => (progress.value = 0.9 * fraction)); // the rest is starting it
  try {
    layouts = await (await fetch(root.dataset.layouts, { cache: "no-cache" })).json();
    show = connect(inputs, layouts.wide.controls, send);
    let starting = start();
    narrow.onchange = () => (starting = starting.then(start));
    await starting;
    report("live");
  } catch (error) {
    console.error(error);
    narrow.onchange = null;
    report("failed", "Python did not load, so this is a still picture.");
  }
}

document.querySelectorAll(".lsq-site-demo").forEach(run);
