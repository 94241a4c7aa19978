// Joins the view to a Jupyter widget. widget.py sends this file and view.js as one module.

function render({ model, el }) {
  const demo = { ...model.get("fixed"), frame: model.get("frame") };
  const view = mount(el, demo, (message) => model.send(message));
  const paint = () => view.paint(model.get("frame"));
  model.on("change:frame", paint);
  // Only now is there a frame on show. If this view goes, the still picture comes back.
  element("style", "", el).textContent = `.${demo.still} { display: none }`;
  return () => {
    model.off("change:frame", paint);
    view.dispose();
  };
}

export default { render };
