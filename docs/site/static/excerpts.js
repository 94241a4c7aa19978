// Sphinx cuts a search result's excerpt from the page's source text, LaTeX and all. Here a formula
// counts as one character, so it is never cut, and is then typeset.

const FIRST = 0xe000; // Unicode's private characters stand for the formulas

Search.makeSearchSummary = (html, keywords, anchor) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  const part = page.getElementById(anchor?.slice(1)) ?? page.querySelector("article");
  part.querySelectorAll(".headerlink, script, style, .lsq-site-demo").forEach((e) => e.remove());
  part.querySelectorAll("div.math").forEach((display) => display.replaceWith(" … "));
  const formulas = [...part.querySelectorAll(".math")];
  formulas.forEach((formula, index) => formula.replaceWith(String.fromCharCode(FIRST + index)));

  const text = part.textContent.replace(/\s+/g, " ");
  const found = [...keywords].map((word) => text.toLowerCase().indexOf(word.toLowerCase()));
  const start = text.lastIndexOf(" ", Math.max(...found) - 100) + 1;
  const end = text.indexOf(" ", start + 220);
  const excerpt = (start > 1 ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);

  const summary = document.createElement("p");
  summary.className = "context";
  for (const piece of excerpt.split(/([\ue000-\uf8ff])/)) {
    const tex = formulas[piece.charCodeAt(0) - FIRST]?.textContent.slice(2, -2);
    const span = summary.appendChild(document.createElement("span"));
    if (tex === undefined) span.textContent = piece;
    else MathJax.startup.promise.then(() => typeset(tex, span));
  }
  return summary;
};

async function typeset(tex, span) {
  span.append(await MathJax.tex2chtmlPromise(tex, { display: false }));
  MathJax.startup.document.reset().updateDocument(); // adds the styles of new symbols
}
