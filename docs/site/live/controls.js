// Ties a demo's inputs to its messages. Each kind of control returns a function that shows a value.

function choice(element, { options }, set) {
  const buttons = [...element.querySelectorAll("button")];
  buttons.forEach((button, index) => (button.onclick = () => set(options[index])));
  return (value) =>
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", options[i] === value));
}

function slider(element, { options, digits }, set) {
  const input = element.querySelector("input");
  const readout = element.querySelector(".lsq-value");
  input.oninput = () => set(options ? options[input.value] : input.valueAsNumber);
  return (value) => {
    const text = options ? String(value) : value.toFixed(digits).replace("-", "−");
    input.value = options ? options.indexOf(value) : value;
    input.setAttribute("aria-valuetext", text);
    readout.textContent = text;
  };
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
