// The list of programs and the open one. The address holds the whole view, and the page is drawn from it.

const ROWS_AT_ONCE = 200;
const EDGES_AT_FIRST = 300;
const CONTROLS = { model: "run", language: "language", kind: "kind", order: "order", search: "search" };
const DEFAULTS = { model: runs[0], language: "", kind: "", order: "worst", search: "", program: "" };
let view = DEFAULTS;
let found = [];
let listed = "";
let selected = null;
let latestRequest = 0;

const answerTo = (program, model = view.model) => program.answers[runs.indexOf(model)];

function readAddress() {
  const text = location.hash.slice(1);
  // Earlier pages linked to a program by its key alone.
  const given = new URLSearchParams(text.includes("=") ? text : `program=${text}`);
  return Object.fromEntries(Object.entries(DEFAULTS).map(([name, usual]) => [name, given.get(name) || usual]));
}

function addressOf(changes) {
  const kept = ([name, value]) => name === "model" || value !== DEFAULTS[name];
  return `#${new URLSearchParams(Object.entries({ ...view, ...changes }).filter(kept))}`;
}

// Typing and arrow keys replace the latest step in the history, so that Back does not retrace each key.
function go(changes, gesture = null) {
  const address = addressOf(changes);
  const replace = address === location.hash || (gesture && history.state === gesture);
  history[replace ? "replaceState" : "pushState"](gesture, "", address);
  return render();
}

function matchingPrograms({ model, language, kind, order, search }) {
  const wanted = search.trim().toLowerCase();
  const direction = { worst: 1, best: -1 }[order] ?? 0;
  const compare = (one, other) =>
    ("contrast" in other) - ("contrast" in one) ||
    direction * (one.contrast - other.contrast || one.family - other.family || one.f1 - other.f1);
  const fitting = programs
    .filter((program) => answerTo(program, model) && (!kind || answerTo(program, model).kinds.includes(kind)))
    .filter((program) => !language || program.language === language)
    .filter((program) => `${program.key} ${program.repository}`.toLowerCase().includes(wanted));
  return direction ? fitting.sort((one, other) => compare(answerTo(one, model), answerTo(other, model))) : fitting;
}

function render() {
  view = readAddress();
  const unknown = [];
  for (const [name, id] of Object.entries(CONTROLS)) {
    if (byId(id).value !== view[name]) byId(id).value = view[name];
    if (byId(id).selectedIndex === -1) unknown.push(`This report has no ${name} \u201c${view[name]}\u201d.`);
  }
  found = matchingPrograms(view);
  selected = view.program ? programs.find((program) => program.key === view.program && answerTo(program)) : found[0];
  if (view.program && !selected && !unknown.length) {
    unknown.push(`This page has no answer of ${view.model} for the program \u201c${view.program}\u201d.`);
  }
  byId("unknown").textContent = unknown.join(" ");
  byId("meaning").textContent = meanings[view.kind] ?? "";
  showList();
  return show(selected);
}

function showList() {
  const list = byId("list");
  if (listed !== addressOf({ program: "" })) {
    listed = addressOf({ program: "" });
    const contrasted = found.some((program) => "contrast" in answerTo(program));
    const numbers = contrasted ? "the numbers are its family's contrast and its F1" : "the number is F1";
    byId("found").textContent = `${found.length.toLocaleString("en")} found; ${numbers}`;
    list.replaceChildren();
    list.scrollTo(0, 0);
  }
  const place = found.indexOf(selected);
  listUpTo(Math.max(place + 1, ROWS_AT_ONCE));
  for (const [at, row] of [...list.children].entries()) {
    row.setAttribute("aria-current", at === place);
    row.tabIndex = at === Math.max(place, 0) ? 0 : -1;
  }
  const row = list.children[place];
  const hidden = row && (row.offsetTop < list.scrollTop || row.offsetTop + row.offsetHeight > list.scrollTop + list.clientHeight);
  if (hidden) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}

function listUpTo(count) {
  const list = byId("list");
  for (const program of found.slice(list.children.length, count)) {
    const { contrast, f1 } = answerTo(program);
    const figures = [contrast, f1].filter((each) => each !== undefined).map((each) => element("i", {}, percent(each)));
    const onclick = () => go({ program: program.key });
    list.append(element("button", { onclick, tabIndex: -1 }, element("span", {}, program.key), ...figures));
  }
  byId("more").hidden = list.children.length === found.length;
}

async function show(program) {
  const request = ++latestRequest;
  if (!program) {
    byId("program").hidden = byId("family").hidden = true;
    return;
  }
  const summary = answerTo(program);
  const [source, answer, family] = await Promise.all([
    loadSource(program),
    unpack(summary.piece),
    loadFamily(summary.family),
  ]);
  if (request !== latestRequest) return;
  byId("program").hidden = false;
  const contrast = family ? `family's contrast ${percent(family.contrast)}, ` : "";
  const scores = `${contrast}F1 ${percent(summary.f1)}`;
  byId("title").textContent = `${view.model} on ${program.key} (${program.repository}): ${scores}`;
  showSource(source);
  showAnswer(answer);
  showFamily(family, program, view.model, (member) => addressOf({ program: member.key }));
}

function showAnswer(answer) {
  for (const [kind, count] of Object.entries(answer.counts)) byId(kind).textContent = count;
  byId("remarks").textContent = answer.remarks;
  showDrawing(answer.svg);
  listEdges(answer.edges, EDGES_AT_FIRST);
  byId("reply").hidden = !answer.reply;
  byId("reply").querySelector("pre").textContent = answer.reply;
  byId("answer").scrollTo(0, 0);
}

function listEdges(edges, count) {
  byId("edges").replaceChildren();
  for (const [side, caller, callee, kind] of edges.slice(0, count)) {
    const name = element("td", {}, ...edgeName(caller, callee));
    const why = element("td", { title: meanings[kind] ?? "" }, kind);
    byId("edges").append(element("tr", {}, element("td", { className: side }, side), name, why));
  }
  Object.assign(byId("all-edges"), {
    hidden: edges.length <= count,
    textContent: `Show all ${edges.length.toLocaleString("en")} edges`,
    onclick: () => listEdges(edges, edges.length),
  });
}

async function followAddress() {
  await render();
  if (location.hash) byId("programs").scrollIntoView();
}

for (const [name, id] of Object.entries(CONTROLS)) {
  byId(id).oninput = () => {
    const changed = { ...view, [name]: byId(id).value };
    const matching = matchingPrograms(changed);
    const program = matching.find((each) => each.key === selected?.key && name !== "order") ?? matching[0];
    go({ ...changed, program: program?.key ?? "" }, name === "search" ? "typing" : null);
  };
}
byId("more").onclick = () => listUpTo(byId("list").children.length + ROWS_AT_ONCE);
byId("list").onkeydown = (event) => {
  const at = [...byId("list").children].indexOf(event.target);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: found.length - 1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  if (!found[next]) return;
  go({ program: found[next].key }, "arrows");
  byId("list").children[next].focus({ preventScroll: true });
};

const options = (values) => values.map((value) => element("option", { value }, value));
byId("run").append(...options(runs));
byId("language").append(...options([...new Set(programs.map((program) => program.language))]));
byId("browser").hidden = !programs.length;
if (programs.length) {
  addEventListener("hashchange", followAddress);
  if (location.hash) history.scrollRestoration = "manual";
  followAddress();
}
