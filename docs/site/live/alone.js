// A demo's own page: the QR code of its address, and a figure as large as the screen allows.

import qrcode from "./qrcode.js";

const address = location.origin + location.pathname;
const code = qrcode(0, "M");
code.addData(address);
code.make();
const svg = code.createSvgTag({ cellSize: 1, margin: 4, scalable: true });
for (const image of document.querySelectorAll(".lsq-join img, dialog img"))
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;

const join = document.querySelector(".lsq-join");
const dialog = document.querySelector("dialog");
dialog.querySelector(".lsq-address").textContent = address;
dialog.querySelector(".lsq-local").hidden = !/^(localhost|127\..*|\[::1\])$/.test(location.hostname);
join.hidden = false;
join.onclick = () => dialog.showModal();
dialog.onclick = () => dialog.close();

function fit() {
  const view = document.querySelector(".lsq-view");
  view.style.minHeight = "";
  const figure = view.firstElementChild.getBoundingClientRect();
  const line = parseFloat(getComputedStyle(document.body).lineHeight); // for a note that grows
  const rest = document.querySelector("main").getBoundingClientRect().bottom + scrollY - figure.height;
  const height = Math.max(innerHeight - rest - line, 0.55 * innerHeight);
  document.body.style.setProperty("--figure", `${(height * figure.width) / figure.height}px`);
}

addEventListener("resize", fit);
addEventListener("lsq-changed", fit);
fit();
