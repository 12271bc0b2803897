'use strict';
// Reads stacks and keeps the record. This file runs in a context of its own, with its own built-ins,
// so nothing that the program does to `Error`, `Map` or `Array.prototype` reaches it.

/** @import { Host, Owner, Plan, Region, SourceFile, Stack } from './types' */
/** @typedef {{ file: SourceFile, start: number, isTopLevel: boolean, initializesFields: boolean }} Frame */

// Looking a global up in such a context is slow.
const { Error, JSON, Map, Promise, RegExp, Set, decodeURIComponent } = globalThis;
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/g;
const FIELD_INITIALIZER = '<instance_members_initializer>';
/** The kinds of record that the core's `read_report` knows. */
const LETTERS = {
  edge: 'e',
  whole: 'w',
  lost: 'l',
  process: 'p',
  clock: 'c',
  random: 'r',
  loaded: 'i',
  calls: 'k',
};

/** @type {(error: unknown, sites: NodeJS.CallSite[]) => unknown} */
Error.prepareStackTrace = (_, sites) => sites;

/**
 * @param {Function} above Frames from this function's upward are left out.
 * @param {number} limit
 * @returns {NodeJS.CallSite[] | string} Text while the program is formatting a stack of its own.
 */
function capture(above, limit) {
  const holder = { stack: '' };
  Error.stackTraceLimit = limit;
  Error.captureStackTrace(holder, above);
  return holder.stack;
}

/**
 * The last index whose item is at most `value`, or -1.
 * @param {number[]} sorted
 * @param {number} value
 */
function floorIndex(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function remembering(compute) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
}

/** @param {Host} host */
module.exports = function createWitness(host) {
  /** @type {Plan} */
  const plan = JSON.parse(host.planText);
  const byPath = new Map(plan.files.map((file) => [host.folder + file.path, file]));
  const edges = new Set();
  /** @type {Set<SourceFile>} The files that V8 got with a byte-order mark in front. */
  const marked = new Set();
  const handle = plan.handle.replaceAll('$', '\\$');
  // An arrow's own text ends before the last mark does.
  const insertion = new RegExp(` /\\*${handle}<\\*/.*?(?:/\\*${handle}>\\*/|$)`, 'g');

  const fileAt = remembering((/** @type {string} */ location) => {
    if (!location.startsWith('file://')) return byPath.get(location);
    try {
      return byPath.get(decodeURIComponent(location.slice('file://'.length).replace(/[?#].*/, '')));
    } catch (error) {
      if (error instanceof URIError) return undefined;
      throw error;
    }
  });
  const lineStarts = remembering((/** @type {SourceFile} */ file) => [
    0,
    ...Array.from(file.text.matchAll(LINE_BREAK), (found) => found.index + found[0].length),
  ]);
  const regionStarts = remembering((/** @type {SourceFile} */ file) =>
    file.regions.map(({ start }) => start),
  );

  /** @type {(file: SourceFile, line: number, column: number) => number} Both are counted from 1. */
  const offsetOf = (file, line, column) => {
    const shift = line === 1 && column > 1 && marked.has(file) ? 2 : 1;
    return lineStarts(file)[line - 1] + column - shift;
  };

  /** @type {(file: SourceFile, offset: number) => Region | undefined} */
  const regionAt = (file, offset) => {
    let index = floorIndex(regionStarts(file), offset);
    while (index >= 0 && file.regions[index].end <= offset) index--;
    return file.regions[index];
  };

  /** @type {(frame: Frame) => Owner | undefined} Nothing for a frame that is see-through. */
  const ownerOf = ({ file, start, isTopLevel, initializesFields }) => {
    const region = isTopLevel ? undefined : regionAt(file, start);
    if (region === undefined) return file;
    return !region.isClass || (initializesFields && region.node !== 0) ? region : undefined;
  };

  /** @type {(site: NodeJS.CallSite) => Frame | undefined} */
  const frameOfSite = (site) => {
    const file = fileAt(site.getFileName() ?? '');
    if (file === undefined || site.isEval() || site.isAsync()) return undefined;
    const start = offsetOf(file, site.getEnclosingLineNumber() ?? 1, site.getEnclosingColumnNumber() ?? 1);
    const name = site.getFunctionName();
    return { file, start, isTopLevel: start === 0 && !name, initializesFields: name === FIELD_INITIALIZER };
  };

  /** @type {(line: string) => Frame | undefined} */
  const frameOfLine = (line) => {
    const found = /^ {4}at (?!async |.*\(eval at )(?:.*? \()?((?:file:)?\/.*):(\d+):(\d+)\)?$/.exec(line);
    const file = found && fileAt(found[1]);
    if (!found || !file) return undefined;
    const start = offsetOf(file, +found[2], +found[3]);
    return { file, start, isTopLevel: false, initializesFields: line.includes(FIELD_INITIALIZER) };
  };

  /** @type {(kind: keyof typeof LETTERS, text?: string | number) => void} Adds a record to the report. */
  const write = (kind, text = '') => host.append(`${LETTERS[kind]}${text}`.replaceAll('\0', ' ') + '\0');

  /** @param {string} text */
  const withoutInsertions = (text) => text.replace(insertion, '');

  return {
    plan,
    fileAt,
    write,
    withoutInsertions,

    /**
     * The node beneath the one that called `above`.
     * @param {Function} above
     * @param {number} [callee] If given, there is no answer unless that node called `above`.
     * @returns {Owner | undefined}
     */
    findCaller(above, callee) {
      for (let limit = 3; ; limit *= 8) {
        const stack = capture(above, limit);
        const sites = typeof stack === 'string' ? stack.split('\n').slice(1) : stack;
        let passedCallee = false;
        for (const site of sites) {
          const frame = typeof site === 'string' ? frameOfLine(site) : frameOfSite(site);
          if (frame === undefined) continue;
          const owner = ownerOf(frame);
          if (passedCallee && owner !== undefined) return owner;
          if (!passedCallee && callee !== undefined && owner?.node !== callee) return undefined;
          passedCallee = true;
        }
        if (sites.length < limit) return undefined;
      }
    },

    /**
     * The whole stack beneath `above`. A frame is looked into only when it is asked for.
     * @param {Function} above
     * @returns {Stack}
     */
    readStack(above) {
      const stack = capture(above, Infinity);
      const sites = typeof stack === 'string' ? stack.split('\n').slice(1) : stack;
      /** @type {(site: string | NodeJS.CallSite) => boolean} Such frames wait for the real ones. */
      const isAwaiting = (site) =>
        typeof site === 'string' ? site.startsWith('    at async ') : site.isAsync();
      let size = sites.length;
      while (size > 0 && isAwaiting(sites[size - 1])) size--;
      return {
        size,
        nearest(from) {
          for (let index = from; index < size; index++) {
            const site = sites[index];
            const frame = typeof site === 'string' ? frameOfLine(site) : frameOfSite(site);
            const owner = frame && ownerOf(frame);
            if (!frame || !owner) continue;
            const offset =
              typeof site === 'string'
                ? frame.start
                : offsetOf(frame.file, site.getLineNumber() ?? 1, site.getColumnNumber() ?? 1);
            return { owner, index, offset, initializesFields: frame.initializesFields };
          }
          return undefined;
        },
      };
    },

    /** @type {(caller: number, callee: number) => boolean} */
    hasEdge: (caller, callee) => edges.has(caller * plan.nodeCount + callee),

    /** @type {(caller: number, callee: number) => void} */
    addEdge(caller, callee) {
      const key = caller * plan.nodeCount + callee;
      if (!edges.has(key)) {
        write('edge', `${caller} ${callee}`);
        edges.add(key);
      }
    },

    /**
     * Notes that Node is about to compile a file. False if it is not the text that was planned for.
     * @param {SourceFile} file
     * @param {string} text
     */
    expects(file, text) {
      const bare = text.replace(/^\ufeff/, '');
      if (bare !== file.text && bare !== withoutInsertions(file.text)) {
        write('lost', `${file.path} was changed before it was loaded, so its functions are not known.`);
        return false;
      }
      write('loaded', file.path);
      return true;
    },

    /** @param {SourceFile} file */
    noteByteOrderMark: (file) => void marked.add(file),

    /**
     * Counted from 0, as the inspector does.
     * @param {SourceFile} file
     * @param {number} offset
     */
    locate(file, offset) {
      const lineNumber = floorIndex(lineStarts(file), offset);
      const shift = lineNumber === 0 && marked.has(file) ? 1 : 0;
      return { lineNumber, columnNumber: offset - lineStarts(file)[lineNumber] + shift };
    },

    /**
     * The end of the function or class inside the one at `start` that holds a location, if any does.
     * @param {SourceFile} file
     * @param {number} start
     * @param {{ lineNumber: number, columnNumber?: number }} location
     */
    endOfInner(file, start, { lineNumber, columnNumber = 0 }) {
      const offset = offsetOf(file, lineNumber + 1, columnNumber + 1);
      const [outer, inner] = [regionAt(file, start), regionAt(file, offset)];
      const isInside = outer && inner && outer.start < inner.start && inner.end < outer.end;
      return isInside && inner.start < offset ? inner.end : undefined;
    },

    /** @param {Function} above */
    isCalledByModuleLoader(above) {
      const stack = capture(above, 1);
      return typeof stack !== 'string' && stack[0]?.getFileName() === 'node:internal/modules/esm/load';
    },

    /**
     * The stack that the program would have seen untraced.
     * @param {ArrayLike<NodeJS.CallSite>} sites
     * @returns {NodeJS.CallSite[]}
     */
    asUntraced(sites) {
      /** @type {{ site: NodeJS.CallSite, at: NodeJS.CallSite }[]} */
      const kept = [];
      /** @type {NodeJS.CallSite | undefined} */
      let wrapped;
      for (let index = 0; index < sites.length; index++) {
        const site = sites[index];
        if (!site.getFileName()?.startsWith(host.shimFolder)) {
          kept.push({ site, at: wrapped ?? site });
          wrapped = undefined;
        } else if (site.getFunctionName() === 'within') {
          wrapped = kept.pop()?.at;
        }
      }
      return kept.map(({ site, at }) => {
        const file = fileAt(site.getFileName() ?? '');
        const [line, column] = [at.getLineNumber(), at.getColumnNumber()];
        if (file === undefined || line === null || column === null) return site;
        const start = lineStarts(file)[line - 1];
        const real = withoutInsertions(file.text.slice(start, start + column - 1)).length + 1;
        return real === column && at === site ? site : relocated(site, line, real);
      });
    },

    /** @param {() => void} callback */
    afterThisJob: (callback) => void Promise.resolve().then(callback),
  };
};

/** @type {(site: NodeJS.CallSite, line: number, column: number) => NodeJS.CallSite} */
function relocated(site, line, column) {
  /** @type {Record<string | symbol, unknown>} */
  const answers = Object.assign(Object.create(null), {
    getLineNumber: () => line,
    getColumnNumber: () => column,
    toString: () => site.toString().replace(/:\d+:\d+(\)?)$/, `:${line}:${column}$1`),
  });
  return new Proxy(site, {
    get(target, key) {
      const member = answers[key] ?? Reflect.get(target, key);
      return typeof member === 'function' && key !== 'constructor' ? member.bind(target) : member;
    },
  });
}
