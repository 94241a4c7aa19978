// Joins the view to a Jupyter widget. widget.py sends this file and view.js as one module.

async function render({ model, el }) {
  const channel = await model.widget_manager.get_model(model.get("channel").replace("IPY_MODEL_", ""));
  const demo = { ...model.get("fixed"), frame: channel.get("frame") };
  const view = mount(el, demo, (message) => channel.send(message, {}));
  const paint = () => view.paint(channel.get("frame"));
  channel.on("change:frame", paint);
  // Only now is there a frame on show. If this view goes, the still picture comes back.
  element("style", "", el).textContent = `.${demo.still} { display: none }`;
  return () => {
    channel.off("change:frame", paint);
    view.dispose();
  };
}

export default { render };
