"use strict";

const ROWS_AT_ONCE = 200;
const byId = (id) => document.getElementById(id);
const { runs, programs } = JSON.parse(byId("data").textContent);
const pieces = byId("pieces").textContent.split("\n");
let selected = null;
let latestRequest = 0;

// Children that are strings become text nodes, so nothing from a source or a reply is read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function unpack(number) {
  const bytes = Uint8Array.from(atob(pieces[number]), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const answerTo = (program) => program.answers[byId("run").value];
const percent = (share) => (100 * share).toFixed(1);

function matchingPrograms() {
  const wanted = byId("search").value.trim().toLowerCase();
  const kind = byId("kind").value;
  const direction = { worst: 1, best: -1, name: 0 }[byId("order").value];
  return programs
    .filter((program) => answerTo(program) && (!kind || answerTo(program).kinds.includes(kind)))
    .filter((program) => `${program.key} ${program.repository}`.toLowerCase().includes(wanted))
    .sort((one, other) => direction * (answerTo(one).f1 - answerTo(other).f1));
}

function refresh() {
  const found = matchingPrograms();
  if (!found.includes(selected)) selected = found[0];
  byId("found").textContent = `${found.length.toLocaleString("en")} found; the number is F1`;
  byId("list").replaceChildren();
  appendRows(found);
  byId("program").hidden = !selected;
  if (selected) show(selected);
}

function appendRows(found) {
  for (const program of found.slice(0, ROWS_AT_ONCE)) {
    const row = element("button", {}, element("span", {}, program.key), percent(answerTo(program).f1));
    row.setAttribute("aria-current", program === selected);
    row.onclick = () => {
      document.querySelector('[aria-current="true"]')?.setAttribute("aria-current", false);
      row.setAttribute("aria-current", true);
      show(program);
    };
    byId("list").append(row);
  }
  if (found.length > ROWS_AT_ONCE) {
    const more = element("button", {}, "Show more");
    more.onclick = () => {
      more.remove();
      appendRows(found.slice(ROWS_AT_ONCE));
    };
    byId("list").append(more);
  }
}

async function show(program) {
  selected = program;
  const request = ++latestRequest;
  const { f1, piece } = answerTo(program);
  const [files, answer] = await Promise.all([program.source === null ? [] : unpack(program.source), unpack(piece)]);
  if (request !== latestRequest) return;
  history.replaceState(null, "", `#${encodeURIComponent(program.key)}`);
  byId("title").textContent = `${program.key} (${program.repository}): F1 ${percent(f1)}`;
  showSource(files);
  showAnswer(answer);
}

function showSource(files) {
  const listings = files.map(([path, text]) =>
    element("details", { open: true }, element("summary", {}, path), element("pre", {}, text)),
  );
  if (!files.length) listings.push(element("pre", {}, "The corpus was not found, so there is no source."));
  byId("source").replaceChildren(...listings);
  byId("source").scrollTop = 0;
}

function showAnswer(answer) {
  for (const [kind, count] of Object.entries(answer.counts)) byId(kind).textContent = count;
  byId("remarks").textContent = answer.remarks;
  // The one piece of markup: drawn by traceeval, with every name escaped.
  byId("drawing").innerHTML = answer.svg;
  const rows = answer.edges.map(([side, caller, callee, kind]) =>
    element(
      "tr",
      {},
      element("td", { className: side }, side),
      element("td", {}, `${caller} \u2192 ${callee}`),
      element("td", {}, kind),
    ),
  );
  byId("edges").replaceChildren(...rows);
  byId("reply").hidden = !answer.reply;
  byId("reply").querySelector("pre").textContent = answer.reply;
}

byId("run").append(...runs.map((name, number) => element("option", { value: number }, name)));
for (const id of ["run", "search", "kind", "order"]) byId(id).oninput = refresh;
byId("drawing").onclick = () => byId("drawing").classList.toggle("zoomed");
byId("browser").hidden = !programs.length;
selected = programs.find((program) => location.hash === `#${encodeURIComponent(program.key)}`);
refresh();
