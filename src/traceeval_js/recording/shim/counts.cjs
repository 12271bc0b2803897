'use strict';
// The second witness. The source runs without any probe, and V8's own counters say which functions started.
// Where a transpiler came between, its source map leads from each function of the source to V8's.

/** @import { Engine, Plan, Request, SourceFile } from './types' */
/** @typedef {{ node: number, offset: number }} Anchor A place in a script that only this node's code holds. */

const { existsSync, readFileSync } = require('node:fs');
const { Session } = require('node:inspector');
const { SourceMap } = require('node:module');
const { dirname, resolve } = require('node:path');
const { fileURLToPath } = require('node:url');
const { replaceMethod, whenLoaded } = require('./runners/common.cjs');

const MAP = /\/\/[#@] sourceMappingURL=(\S+)\s*$/gm;
// Jest and vitest put the head of a function in front of a module, on its first line.
const WRAPPER = /^(?:\(\{"Object\.<anonymous>":function\([^)]*\)\{|\(function \([^)]*\) \{ )/;

/** @param {string} text */
const lineStarts = (text) => [
  0,
  ...Array.from(text.matchAll(/\r\n|[\n\r\u2028\u2029]/g), (found) => found.index + found[0].length),
];

/** @param {string} location */
const pathOf = (location) => (location.startsWith('file:') ? fileURLToPath(location) : location);

/** @type {(script: string, path: string) => any} */
function sourceMapOf(script, path) {
  const address = [...script.matchAll(MAP)].at(-1)?.[1];
  if (address?.startsWith('data:')) {
    return JSON.parse(Buffer.from(address.slice(address.indexOf(',') + 1), 'base64').toString());
  }
  const beside = address && resolve(dirname(path), address);
  return beside && existsSync(beside) ? JSON.parse(readFileSync(beside, 'utf8')) : undefined;
}

/**
 * Of each function, the first piece of its body that is left in the script, or else the last of its head.
 * @param {SourceFile} file
 * @param {[number, number][]} pieces The offset of each in the source and in the script.
 * @returns {Anchor[]}
 */
function anchorsAmong(file, pieces) {
  const functions = file.functions ?? [];
  /** @type {Map<number, { offset: number, isInBody: boolean }>} */
  const best = new Map();
  const around = [];
  let next = 0;
  for (const [original, offset] of pieces.sort((one, other) => one[0] - other[0])) {
    while (next < functions.length && functions[next][1] <= original) around.push(functions[next++]);
    while (around.length > 0 && around[around.length - 1][3] <= original) around.pop();
    if (around.length === 0) continue;
    const [node, , body] = around[around.length - 1];
    if (!best.get(node)?.isInBody) best.set(node, { offset, isInBody: original > body });
  }
  return Array.from(best, ([node, { offset }]) => ({ node, offset }));
}

/** Old releases of jest ask Babel 6 for no source map. */
function askBabelForMaps() {
  whenLoaded(/\/babel-core\/lib\/api\/node\.js$/, ({ exports }) => {
    replaceMethod(exports, 'transform', (transform, babel, [code, options]) =>
      transform.call(babel, code, { ...options, sourceMaps: options?.sourceMaps || 'inline' }),
    );
  });
}

/** @type {(plan: Plan, request: Request) => Engine} */
module.exports = function countStarts(plan, request) {
  askBabelForMaps();
  const files = new Map(plan.files.map((file) => [request.root + file.path, file]));
  const session = new Session();
  /** @type {Map<string, { anchors: Anchor[], modules: SourceFile[] } | undefined>} */
  const scripts = new Map();
  let isCounting = false;

  /** @type {(method: string, params?: object) => any} The answer comes at once, on the same thread. */
  function ask(method, params) {
    let answer;
    session.post(method, params, (_, result) => (answer = result));
    return answer;
  }

  /** @param {SourceFile} file */
  const textOf = (file) => readFileSync(request.originals + file.path, 'utf8').replace(/^\ufeff/, '');

  /** @type {(script: string, path: string) => { anchors: Anchor[], modules: SourceFile[] } | undefined} */
  function locate(script, path) {
    const own = files.get(path);
    const map = sourceMapOf(script, path);
    if (own !== undefined) {
      // A first line that starts with `#!` may have been emptied.
      const text = textOf(own);
      const rest = text.replace(/^#!.*/, '');
      const shift = script.indexOf(rest) - (text.length - rest.length);
      if (script.includes(rest)) {
        const anchors = (own.functions ?? []).map(([node, , body]) => ({ node, offset: body + shift }));
        return { anchors, modules: [own] };
      }
    }
    if (map === undefined) return own ? undefined : { anchors: [], modules: [] };
    /** @type {(source: string) => SourceFile | undefined} */
    const fileOf = (source) => own ?? files.get(resolve(dirname(path), map.sourceRoot ?? '', pathOf(source)));
    /** @type {Map<SourceFile, { starts: number[], pieces: [number, number][] }>} */
    const found = new Map();
    const [entries, starts] = [new SourceMap(map), lineStarts(script)];
    starts[0] = WRAPPER.exec(script)?.[0].length ?? 0;
    starts.forEach((start, line) => {
      const text = script.slice(start, starts[line + 1]);
      if (text.startsWith('//#')) return;
      for (const { index } of text.matchAll(/[\w$]+|\S/g)) {
        const entry = /** @type {any} */ (entries.findEntry(line, index));
        const isExact = entry.generatedLine === line && entry.generatedColumn === index;
        const file = isExact && entry.originalLine !== undefined && fileOf(entry.originalSource ?? '');
        if (!file) continue;
        const known = found.get(file) ?? { starts: lineStarts(textOf(file)), pieces: [] };
        known.pieces.push([known.starts[entry.originalLine] + entry.originalColumn, start + index]);
        found.set(file, known);
      }
    });
    const anchors = [...found].flatMap(([file, { pieces }]) => anchorsAmong(file, pieces));
    return { anchors, modules: own ? [own] : [...found.keys()] };
  }

  return {
    prepare() {
      if (isCounting) return;
      isCounting = true;
      session.connect();
      ask('Debugger.enable');
      ask('Debugger.setSkipAllPauses', { skip: true });
      ask('Profiler.enable');
      ask('Profiler.startPreciseCoverage', { callCount: true });
    },

    take() {
      const seen = { entered: new Set(), lost: new Set() };
      for (const { scriptId, url, functions } of isCounting
        ? ask('Profiler.takePreciseCoverage').result
        : []) {
        const path = pathOf(url);
        if (!path.startsWith(request.root) || path.includes('/node_modules/')) continue;
        if (!scripts.has(scriptId)) {
          scripts.set(scriptId, locate(ask('Debugger.getScriptSource', { scriptId }).scriptSource, path));
        }
        const script = scripts.get(scriptId);
        if (script === undefined) {
          seen.lost.add(`${path} was transformed, and has no source map that leads back to it.`);
          continue;
        }
        // V8 lists outer functions first, and leaves out only those inside one that did not start.
        /** @type {import('node:inspector').Profiler.CoverageRange[]} */
        const ranges = functions.map((/** @type {any} */ found) => found.ranges[0]).reverse();
        for (const { node, offset } of script.anchors) {
          const innermost = ranges.find(
            ({ startOffset, endOffset }) => startOffset <= offset && offset < endOffset,
          );
          if (innermost?.count) seen.entered.add(node);
        }
        const [
          {
            functionName,
            ranges: [whole],
          },
        ] = functions;
        if (functionName === '' && whole.startOffset === 0 && whole.count > 0) {
          for (const { node, hasCode } of script.modules) if (hasCode) seen.entered.add(node);
        }
      }
      return seen;
    },
  };
};
