// Shows the frames that Python draws, and reports moves of their handles. No statistics here.
// A notebook and a web page use this same view.

const ARROWS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function element(tag, name, parent) {
  const node = parent.appendChild(document.createElement(tag));
  node.className = name;
  return node;
}

function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Fills `el` with a demo: {background, description, aspect, frame}. Each move of a handle goes to
// `send`, and the frame that answers it to `paint`. At most `inFlight` moves await their frames:
// enough to hide the delay, and too few for a backlog.
export function mount(el, demo, send, inFlight = 3) {
  el.classList.add("lsq-live");
  el.style.setProperty("--lsq-aspect", demo.aspect);
  const stage = element("div", "lsq-stage", el);
  stage.dataset.preventSwipe = ""; // on a slide, a drag does not turn the page
  // An image and a shadow root keep each figure's SVG ids and styles to itself.
  const background = element("img", "lsq-background", stage);
  background.src = "data:image/svg+xml," + encodeURIComponent(demo.background);
  background.alt = demo.description;
  background.draggable = false;
  const moving = element("div", "lsq-moving", stage).attachShadow({ mode: "open" });
  element("style", "", moving).textContent =
    "div, div > svg { display: block; width: 100%; height: 100% }";
  const sheet = element("div", "", moving);
  const readouts = element("div", "lsq-readouts", el);
  const note = element("div", "lsq-note", el);
  note.setAttribute("role", "status");
  const handles = [];

  let answered = demo.frame.answered;
  let unanswered = 0;
  let newest = null;

  function sendNewest() {
    if (!newest || unanswered >= inFlight) return;
    send(newest);
    newest = null;
    unanswered += 1;
  }

  function addHandle(index) {
    const handle = element("div", "lsq-handle", stage);
    handle.tabIndex = 0;
    handle.setAttribute("role", "slider");
    let grip = null; // where on the handle it is held, so that it does not jump
    handle.onpointerdown = (event) => {
      event.preventDefault();
      handle.focus({ preventScroll: true });
      handle.setPointerCapture(event.pointerId);
      const box = handle.getBoundingClientRect();
      grip = [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2];
      unanswered = 0; // an interrupted kernel may have dropped some moves
    };
    handle.onpointermove = (event) => {
      if (!grip) return;
      const box = stage.getBoundingClientRect();
      const x = (event.clientX - grip[0] - box.left) / box.width;
      const y = (box.bottom - event.clientY + grip[1]) / box.height;
      newest = { handle: index, to: [x, y] };
      sendNewest();
    };
    handle.onlostpointercapture = () => (grip = null);
    handle.onkeydown = (event) => {
      if (!(event.key in ARROWS) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      send({ handle: index, by: ARROWS[event.key].map((n) => n * (event.shiftKey ? 10 : 1)) });
    };
    return handle;
  }

  function paint(frame) {
    unanswered = Math.max(0, unanswered - (frame.answered - answered));
    answered = frame.answered;
    sendNewest();

    sheet.innerHTML = frame.svg;
    frame.handles.forEach(({ label, x, y, value, min, max, along, small }, index) => {
      const handle = (handles[index] ??= addHandle(index));
      const state = [x, y, value].join();
      if (handle.state === state) return;
      handle.state = state;
      handle.setAttribute("aria-valuenow", value);
      handle.setAttribute("aria-valuemin", min);
      handle.setAttribute("aria-valuemax", max);
      handle.setAttribute("aria-orientation", along === "x" ? "horizontal" : "vertical");
      handle.style.left = `${100 * x}%`;
      handle.style.bottom = `${100 * y}%`;
      handle.classList.toggle("lsq-small", small);
      handle.setAttribute("aria-label", label);
    });
    while (readouts.children.length > frame.readouts.length) readouts.lastChild.remove();
    frame.readouts.forEach((text, index) =>
      write(readouts.children[index] ?? element("span", "lsq-readout", readouts), text),
    );
    write(note, frame.note);
  }

  // At one width the text never gives back a line, or the sliders would move under the pointer.
  let width = 0;
  const sizes = new ResizeObserver(() => {
    el.style.minHeight = stage.offsetWidth === width ? `${el.offsetHeight}px` : "";
    width = stage.offsetWidth;
  });
  for (const part of [stage, readouts, note]) sizes.observe(part);

  paint(demo.frame);
  return { paint, dispose: () => sizes.disconnect() };
}
