// Overlays on the image page: the heat map of each word, and a mosaic's best tile for each term.

const canvas = document.querySelector("#heat");
const toggle = document.querySelector("#explain");
const words = document.querySelector("#words");
const [width, height] = [Number(canvas.dataset.width), Number(canvas.dataset.height)];
canvas.width = Math.max(1, Math.round((1200 * width) / Math.max(width, height)));
canvas.height = Math.max(1, Math.round((1200 * height) / Math.max(width, height)));

// Shades what the model did not look at. The rest glows a little, or a dark picture would hide it.
function draw(attention, grid, [left, top, right, bottom]) {
  const most = Math.max(...attention);
  const cells = new ImageData(grid, grid);
  attention.forEach((share, at) => cells.data.set([255, 214, 110, 255 * (share / most) ** 0.7], at * 4));
  const light = new OffscreenCanvas(grid, grid);
  light.getContext("2d").putImageData(cells, 0, 0);

  const [w, h, pen] = [canvas.width, canvas.height, canvas.getContext("2d")];
  const box = [left * w, top * h, (right - left) * w, (bottom - top) * h];
  pen.reset();
  pen.fillStyle = "rgb(4 10 28 / 0.75)";
  pen.fillRect(0, 0, w, h);
  pen.imageSmoothingQuality = "high";
  pen.globalCompositeOperation = "destination-out";
  pen.drawImage(light, ...box);
  Object.assign(pen, { globalCompositeOperation: "source-over", globalAlpha: 0.3 });
  pen.drawImage(light, ...box);
}

function wordButton({ word, attention }, { grid, tile }) {
  const button = Object.assign(document.createElement("button"), { className: "small" });
  button.textContent = word;
  for (const kind of ["mouseenter", "focus", "click"]) {
    button.addEventListener(kind, () => {
      for (const other of words.children) other.ariaPressed = String(other === button);
      draw(attention, grid, tile);
    });
  }
  return button;
}

async function explain() {
  words.textContent = "Looking…";
  try {
    const answer = await fetch(toggle.dataset.source, { headers: { Accept: "application/json" } });
    const seen = await answer.json();
    if (!seen.words?.length) {
      words.textContent = seen.error ?? "The model has no words for this picture.";
      return;
    }
    words.replaceChildren(...seen.words.map((word) => wordButton(word, seen)));
    words.firstChild.focus({ preventScroll: true });
    words.firstChild.click();
  } catch {
    words.textContent = "The server did not answer. Try again.";
  }
}

toggle.addEventListener("click", () => {
  const on = canvas.hidden;
  canvas.hidden = words.hidden = !on;
  toggle.ariaPressed = String(on);
  if (on && !words.children.length) explain();
});

words.addEventListener("keydown", ({ key, target }) => {
  ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling })[key]?.focus();
});

const tiledTerms = [...document.querySelectorAll("[data-tile]")];

function outline(row) {
  const [left, top, right, bottom] = row.dataset.tile.split(" ").map(Number);
  const box = {
    x: left * width,
    y: top * height,
    width: (right - left) * width,
    height: (bottom - top) * height,
  };
  for (const name in box) document.querySelector("#tile").setAttribute(name, box[name]);
  const around = `M0 0H${width}V${height}H0Z`;
  const hole = `M${box.x} ${box.y}h${box.width}v${box.height}H${box.x}Z`;
  document.querySelector("#shade").setAttribute("d", around + hole);
  for (const other of tiledTerms) other.ariaCurrent = other === row ? "true" : null;
  document.querySelector("#tile-note").textContent =
    `The outline is the best tile for “${row.dataset.term}”. Point at another term to see its own.`;
}

for (const row of tiledTerms) {
  for (const kind of ["mouseenter", "focusin"]) row.addEventListener(kind, () => outline(row));
}
if (tiledTerms.length) outline(document.querySelector("[data-searched]") ?? tiledTerms[0]);
