// Source files with line numbers, and the way from a node to its definition.

const NO_SOURCE = { files: [], places: new Map() };
let openSource = NO_SOURCE;

async function loadSource(program, { driversOnly = false } = {}) {
  if (program.source === null) return NO_SOURCE;
  const { files, places, test, start } = await unpack(program.source);
  const wanted = files.filter((file) => file.driver || !driversOnly);
  const texts = await Promise.all(wanted.map((file) => unpack(file.piece)));
  return { files: wanted.map((file, at) => ({ ...file, text: texts[at] })), places: new Map(places), test, start };
}

function listings(source) {
  if (!source.files.length) return [element("pre", {}, "The corpus was not found, so there is no source.")];
  return source.files.map(({ path, text }) => {
    const code = element("pre", {});
    for (const line of text.split(/(?<=\n)/)) code.append(element("span", { className: "line" }, line));
    return element("details", { open: true }, element("summary", {}, path), code);
  });
}

// Marks a node's lines in a pane that holds `listings(source)`, and scrolls the pane to them.
function markDefinition(pane, source, node) {
  const [path, spans] = source.places.get(node) ?? [];
  const listing = pane.children[source.files.findIndex((file) => file.path === path)];
  if (!listing) return;
  for (const line of pane.querySelectorAll(".marked")) line.classList.remove("marked");
  listing.open = true;
  const lines = [...listing.lastChild.children];
  const marked = spans.flatMap(([first, last]) => lines.slice(first - 1, last));
  for (const line of marked) line.classList.add("marked");
  const below = (marked[0] ?? listing).getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTo(0, pane.scrollTop + below - 48);
}

function showSource(source) {
  openSource = source;
  byId("source").replaceChildren(...listings(source));
  byId("source").scrollTo(0, 0);
}

function goToSource(node) {
  if (!openSource.places.has(node)) return;
  markDefinition(byId("source"), openSource, node);
  byId("source").scrollIntoView({ block: "nearest" });
}

function edgeName(caller, callee) {
  const name = (node) =>
    openSource.places.has(node)
      ? element("button", { className: "name", onclick: () => goToSource(node) }, ...wrappable(node))
      : element("span", {}, ...wrappable(node));
  return [name(caller), " \u2192 ", name(callee)];
}
