// The speaker's window. It copies from the slides, so it needs no second run of the notebook.

let speaker = null;

function show() {
  if (!speaker || speaker.closed) return;
  const slide = Reveal.getCurrentSlide();
  const copy = (from, selector) => from?.querySelector(selector).innerHTML ?? "The end";
  // MathJax adds its rules as it goes, and not as text.
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  speaker.document.querySelector("style").textContent = rules.map((r) => r.cssText).join("\n");
  speaker.document.querySelector("main").innerHTML = `
    <footer>${copy(slide, "footer")}</footer>
    <header>${copy(slide, "header")}</header>
    ${copy(slide, "aside")}
    <nav>Next: ${copy(slide.nextElementSibling, "header")}</nav>`;
  for (const folded of speaker.document.querySelectorAll("details")) folded.open = true;
  speaker.scrollTo(0, 0);
}

export function openNotes(onKey) {
  if (speaker && !speaker.closed) return speaker.focus();
  speaker = window.open("", "", "width=760,height=800");
  if (!speaker) return alert("Allow pop-up windows for this page to see the notes.");
  speaker.document.write(`<!DOCTYPE html><title>Speaker's notes</title><style></style>
    <body class="speaker"><time>0 min</time><main></main></body>`);
  speaker.document.close();
  speaker.addEventListener("keydown", onKey, true);
  const began = Date.now();
  const clock = speaker.document.querySelector("time");
  speaker.setInterval(() => (clock.textContent = `${Math.floor((Date.now() - began) / 6e4)} min`), 1000);
  show();
}

Reveal.on("slidechanged", show);
addEventListener("pagehide", () => speaker?.close());
