// Starts reveal.js, gives it the whole screen, and keeps the keys that turn the slide.
import { fit } from "./fit.js";
import { openNotes } from "./notes.js";

const HEIGHT = 640; // of a slide before it is scaled; slides.css prints pages of this height
const TURNS = { ArrowRight: 1, " ": 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
const slides = [...document.querySelectorAll(".slides > section")];

function width() {
  return Math.round(HEIGHT * Math.min(Math.max(innerWidth / innerHeight, 4 / 3), 2));
}

// This sees each key before a demo's handle or slider does, so that a clicker always works.
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("textarea, input:is([type=text], [type=number])");
  if (typing && !event.key.startsWith("Page")) return;
  if (event.key in TURNS) {
    document.activeElement.blur();
    const back = TURNS[event.key] < 0 || (event.key === " " && event.shiftKey);
    back ? Reveal.prev() : Reveal.next();
  } else if (event.key.toLowerCase() === "s") {
    openNotes(onKey);
  } else if (event.key === "F5" || event.key.toLowerCase() === "f") {
    document.documentElement.requestFullscreen(); // a clicker's "start" button sends F5
  } else {
    return;
  }
  event.preventDefault();
  event.stopPropagation();
}

// A list of options is lettered, and the answer begins with the right letter.
function markOptions(slide) {
  const right = slide.querySelector(".answer strong")?.textContent;
  for (const letter of slide.querySelectorAll(".body li > strong:first-child")) {
    if (!/^[A-F]\.$/.test(letter.textContent)) continue;
    letter.parentElement.classList.add("option");
    letter.parentElement.classList.toggle("right", letter.textContent === right);
  }
}

slides.forEach(markOptions);
for (const link of document.querySelectorAll(".slides a[href]")) {
  if (link.origin === location.origin) link.removeAttribute("href"); // only this notebook is served
  else link.target = "_blank";
}

await Reveal.initialize({
  width: width(),
  height: HEIGHT,
  margin: 0,
  minScale: 0.1,
  maxScale: 20,
  display: "flex",
  center: false,
  controls: false,
  hash: true,
  hashOneBasedIndex: true,
  help: false,
  navigationMode: "linear",
  overview: false, // a clicker's "stop" button sends Esc
  scrollActivationWidth: null,
  transition: "none",
  viewDistance: slides.length, // lay out every slide, so that each can be fitted and printed
  mobileViewDistance: slides.length,
  keyboardCondition: (event) => !event.target.closest(".output"),
});
addEventListener("keydown", onKey, true);
addEventListener("resize", () => Reveal.configure({ width: width() }));
for (const output of document.querySelectorAll(".output")) output.dataset.preventSwipe = "";

// Formulas and demos arrive late. Fit a slide again whenever something on it changes size.
const changed = new Set();
let held = false; // nothing may move under the pointer
function refit() {
  if (held) return;
  changed.forEach(fit);
  changed.clear();
}
const sizes = new ResizeObserver((entries) => {
  for (const { target } of entries) changed.add(target.closest("section"));
  requestAnimationFrame(refit);
});
for (const part of document.querySelectorAll(".body, .step")) sizes.observe(part);
addEventListener("pointerdown", () => (held = true), true);
for (const end of ["pointerup", "pointercancel"]) {
  addEventListener(end, () => ((held = false), requestAnimationFrame(refit)), true);
}

// A page of the handout has the shape of the screen.
const page = document.head.appendChild(document.createElement("style"));
addEventListener("beforeprint", () => {
  page.textContent = `@page { size: ${Reveal.getConfig().width}px ${HEIGHT}px; margin: 0 }`;
});

document.getElementById("waiting").remove();
