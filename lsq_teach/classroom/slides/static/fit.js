// Makes a slide's text, and then its pictures and demos, as large as will fit.

const LARGEST_TEXT = 26;
const CAPTION = 21; // the largest text beside a picture or a demo
const SMALLEST_TEXT = 12; // a slide that needs less scrolls
const SMALLEST_DRAWING = 0.55; // of the slide's width, before the text starts to shrink
const WIDE = ".code pre, .printed, mjx-container[display] > mjx-math";

// The largest value from low to high, to within `step`, at which the body holds its contents.
function largest(body, property, low, high, step) {
  const fits = (value) => {
    body.style.setProperty(property, value);
    return body.scrollHeight <= body.clientHeight && body.scrollWidth <= body.clientWidth;
  };
  if (fits(high)) return;
  while (high - low > step) {
    const middle = (low + high) / 2;
    fits(middle) ? (low = middle) : (high = middle);
  }
  fits(low);
}

// A long formula or line of code gets smaller letters of its own, and the rest keeps its size.
function narrow(node, room) {
  node.style.cssText = "position: absolute; white-space: pre; font-size: 100px";
  const size = (100 * room) / node.offsetWidth;
  node.style.cssText = `--widest: ${Math.max(size, SMALLEST_TEXT)}px`;
}

export function fit(slide) {
  const body = slide.querySelector(".body");
  const drawn = body.querySelector(".picture, .lsq-demo");
  for (const node of body.querySelectorAll(WIDE)) narrow(node, body.clientWidth - 30);
  body.style.setProperty("--drawing", SMALLEST_DRAWING);
  body.style.setProperty("--controls", 15);
  largest(body, "--text", SMALLEST_TEXT, drawn ? CAPTION : LARGEST_TEXT, 0.5);
  if (drawn) largest(body, "--drawing", 0.3, 1, 0.01);
  if (drawn?.matches(".lsq-demo")) largest(body, "--controls", 15, 19, 1);
}
