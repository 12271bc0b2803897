'use strict';
// Prints the names of the texts in texts.json that compile, as CommonJS or as an ES module.

const fs = require('node:fs');
const vm = require('node:vm');

/** @param {() => unknown} compile */
function succeeds(compile) {
  try {
    compile();
    return true;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** @type {Record<string, string>} */
const texts = JSON.parse(fs.readFileSync('texts.json', 'utf8'));
const valid = Object.keys(texts).filter(
  (name) =>
    succeeds(() => vm.compileFunction(texts[name])) || succeeds(() => new vm.SourceTextModule(texts[name])),
);
console.log(JSON.stringify(valid));
