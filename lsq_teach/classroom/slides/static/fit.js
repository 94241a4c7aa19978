// Makes a slide's text, and then its pictures and demos, as large as will fit.

const LARGEST_TEXT = 26;
const CAPTION = 21; // the largest text beside a picture or a demo
const SMALLEST_TEXT = 12; // a slide that needs less scrolls
const SMALLEST_CODE = 15; // a line that needs less wraps
const WIDE = ".code pre, .printed, mjx-container[display] > mjx-math";

// Lower a size of slides.css, from `high` to `low` at most, until the body holds its contents.
function shrink(body, property, high, low, step) {
  for (let value = high; value >= low; value -= step) {
    body.style.setProperty(property, value);
    if (body.scrollHeight <= body.clientHeight && body.scrollWidth <= body.clientWidth) return;
  }
}

// A long formula or line of code gets smaller letters of its own, and the rest keeps its size.
function narrow(node, room) {
  node.style.cssText = "position: absolute; white-space: pre; font-size: 100px";
  const size = (100 * room) / node.offsetWidth;
  node.style.cssText = `--widest: ${node.matches("pre") ? Math.max(size, SMALLEST_CODE) : size}px`;
}

// A browser would break a line between a formula and the comma that follows it.
function keepPunctuation(formula) {
  const after = formula.nextSibling;
  if (!/^[.,;:?)]/.test(after?.data ?? "") || formula.parentElement.matches(".whole")) return;
  const whole = Object.assign(document.createElement("span"), { className: "whole" });
  after.splitText(1);
  formula.replaceWith(whole);
  whole.append(formula, after);
}

export function fit(slide) {
  const body = slide.querySelector(".body");
  const drawn = body.querySelector(".picture, .lsq-demo, .lsq-still");
  body.classList.remove("full");
  body.querySelectorAll("mjx-container:not([display])").forEach(keepPunctuation);
  for (const node of body.querySelectorAll(WIDE)) narrow(node, body.clientWidth - 30);
  body.style.cssText = "--reserved: 280px"; // for each drawing, while the text is fitted
  shrink(body, "--text", drawn ? CAPTION : LARGEST_TEXT, SMALLEST_TEXT, 0.5);
  body.style.removeProperty("--reserved");
  if (drawn) shrink(body, "--drawing", 100, 30, 2);
  if (body.querySelector(".lsq-demo")) shrink(body, "--controls", 19, 15, 1);
  body.classList.toggle("full", body.scrollHeight > body.clientHeight);
}
