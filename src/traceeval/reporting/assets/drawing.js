// The graph's pane. Zooming sets the picture's width, so the browser's own scrolling moves it about.

const drawing = byId("drawing");
const ZOOM_STEP = 1.6;
const LARGEST_SCALE = 3;
const nameOf = (shape) => shape.querySelector("title").textContent;

function showDrawing(svg) {
  // The one piece of markup: drawn by traceeval, with every name escaped.
  drawing.innerHTML = svg;
  byId("graph").hidden = !svg;
  if (!svg) return;
  drawing.firstChild.setAttribute("role", "group");
  for (const node of drawing.querySelectorAll(".node")) {
    node.setAttribute("tabindex", 0);
    node.setAttribute("role", "button");
  }
  pointAt(null);
  zoom(0);
  drawing.scrollTo(0, 0);
}

// Keeps what is at x and y, or else in the middle, where it is. A factor of 0 fits the whole graph.
function zoom(factor, x, y) {
  const picture = drawing.firstChild;
  const { width, height } = picture.viewBox.baseVal;
  const pane = drawing.getBoundingClientRect();
  const before = picture.getBoundingClientRect();
  x ??= pane.left + pane.width / 2;
  y ??= pane.top + pane.height / 2;
  const fitting = Math.min(1, (pane.width - 2) / width, (pane.height - 2) / height);
  const scale = Math.min(Math.max((factor * before.width) / width, fitting), LARGEST_SCALE);
  Object.assign(picture.style, { maxWidth: "none", width: `${scale * width}px` });
  const after = picture.getBoundingClientRect();
  const growth = after.width / before.width;
  drawing.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
}

// Spells out the name of a node or an edge, and fades the edges that have nothing to do with it.
function pointAt(shape) {
  const name = shape ? nameOf(shape) : "";
  byId("pointed").textContent = name;
  for (const edge of drawing.querySelectorAll("g:not(.node)")) {
    const ends = nameOf(edge).split(" \u2192 ");
    edge.classList.toggle("faded", Boolean(shape) && edge !== shape && !ends.includes(name));
  }
}

drawing.onpointerover = (event) => pointAt(event.target.closest("g"));
drawing.onmouseleave = () => pointAt(null);
drawing.addEventListener("focusin", (event) => pointAt(event.target.closest("g")));

let dragged = 0;
drawing.onpointerdown = () => (dragged = 0);
drawing.onmousemove = (event) => {
  if (event.buttons !== 1) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  drawing.scrollBy(-event.movementX, -event.movementY);
};
drawing.onclick = (event) => {
  if (dragged > 4) return;
  const node = event.target.closest(".node");
  // A node too small to read is hit by chance, by a reader who wants a closer look.
  if (node && node.getBoundingClientRect().height > 16) goToSource(nameOf(node));
  else zoom(event.shiftKey ? 1 / ZOOM_STEP : ZOOM_STEP, event.clientX, event.clientY);
};
drawing.onwheel = (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 50)), event.clientX, event.clientY);
};
drawing.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const node = event.target.closest(".node");
  const box = node?.getBoundingClientRect();
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, 0: 0 }[event.key];
  if (factor !== undefined) zoom(factor, box && box.left + box.width / 2, box && box.top + box.height / 2);
  else if (node && ["Enter", " "].includes(event.key)) goToSource(nameOf(node));
  else if (event.key === "Escape") byId("zoom-in").focus();
  else return;
  event.preventDefault();
};

let fingersApart = 0;
function pinch(event) {
  if (event.touches.length !== 2) return;
  event.preventDefault();
  const [one, other] = event.touches;
  const apart = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  if (event.type === "touchmove" && fingersApart) {
    zoom(apart / fingersApart, (one.clientX + other.clientX) / 2, (one.clientY + other.clientY) / 2);
  }
  fingersApart = apart;
}
for (const type of ["touchstart", "touchmove"]) drawing.addEventListener(type, pinch, { passive: false });

byId("zoom-in").onclick = () => zoom(ZOOM_STEP);
byId("zoom-out").onclick = () => zoom(1 / ZOOM_STEP);
byId("zoom-fit").onclick = () => zoom(0);
