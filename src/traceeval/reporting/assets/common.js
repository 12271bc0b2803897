// What every part of the page uses. The scripts in this folder are joined into one, this one first.
"use strict";

const byId = (id) => document.getElementById(id);
const { runs, programs, meanings } = JSON.parse(byId("data").textContent);
const pieces = byId("pieces").textContent.split("\n");
const percent = (share) => (100 * share).toFixed(1);

// Children that are strings become text nodes, so nothing from a source or a reply is read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function unpack(number) {
  const bytes = Uint8Array.from(atob(pieces[number]), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

// A name that may wrap after each of its parts, rather than in the middle of one.
function wrappable(name) {
  return name.split(/(?<=[.:,/(])/).flatMap((part) => [part, element("wbr", {})]);
}
