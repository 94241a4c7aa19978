// Ties a demo's inputs to its messages. Each kind of control returns a function that shows a value.

const ARROWS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

function choice(element, { options }, set) {
  const buttons = [...element.querySelectorAll("button")];
  buttons.forEach((button, index) => (button.onclick = () => set(options[index])));
  return (value) => buttons.forEach((button, i) => (button.ariaPressed = options[i] === value));
}

function slider(element, { options, digits }, set) {
  const input = element.querySelector("input");
  const readout = element.querySelector(".lsq-value");
  const wanted = input.cloneNode(); // never shown: where the keys have taken the slider so far
  const valueOf = (range) => (options ? options[range.value] : range.valueAsNumber);

  function show(value) {
    const text = options ? String(value) : value.toFixed(digits).replace("-", "−");
    wanted.value = options ? options.indexOf(value) : value;
    if (readout.textContent === text && input.value === wanted.value) return;
    input.value = wanted.value;
    input.setAttribute("aria-valuetext", text);
    readout.textContent = text;
  }

  input.oninput = () => {
    show(valueOf(input));
    set(valueOf(input));
  };
  // The thumb waits for Python's answer. If it moved first, it would use up this screen refresh,
  // and the figure would have to wait for the next.
  input.onkeydown = (event) => {
    if (!(event.key in ARROWS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    wanted.stepUp(ARROWS[event.key] * (event.shiftKey ? 10 : 1));
    set(valueOf(wanted));
  };
  return show;
}

/** Send what the reader does to `send`. Returns a function that shows a control's value. */
export function connect(inputs, controls, send) {
  const shown = new Map();
  inputs.querySelectorAll("[data-label]").forEach((element, index) => {
    const control = controls[index];
    const set = (value) => send({ set: control.label, value });
    const show = (control.kind === "choice" ? choice : slider)(element, control, set);
    show(control.value);
    shown.set(control.label, show);
  });
  for (const button of inputs.querySelectorAll("[data-press]"))
    button.onclick = () => send({ press: button.dataset.press });
  return (label, value) => shown.get(label)?.(value);
}
