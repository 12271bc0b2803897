'use strict';
// Tells which node a frame of the real stack stands for, and keeps what the probe has seen.
//
// The project's transpiler has moved every function, so no position is known beforehand. But each function
// calls the probe when it first starts, and its frame is then on top. A frame that never did so is a
// transpiler's helper or a dependency, and is see-through.
//
// This file runs in a context of its own, so nothing that a test does to the built-ins reaches it.

/** @import { Evidence, Plan, Request } from './types' */
/** @typedef {{ name: string, isProject: boolean, isLoader: boolean, owners: Map<number, number> }} Script */
/** @typedef {{ script: Script, place: number }} Frame */

const { Error, JSON, Map, Promise, Set, decodeURIComponent } = globalThis;
// What these read, start or draw at random is their own business, even when a test sets them off.
const LOADER =
  /^node:internal\/modules\/|\/node_modules\/(jest-(runtime|resolve|message-util|snapshot)|@jest\/transform|source-map(-support)?|@cspotcode|vite(-node)?|@vitest\/(snapshot|utils)|vitest\/dist\/module-evaluator\.js|jiti|esm)(\/|$)/;

/** @type {(error: unknown, sites: NodeJS.CallSite[]) => unknown} */
Error.prepareStackTrace = (_, sites) => sites;

/**
 * @param {Plan} plan
 * @param {Request} request
 * @param {((kind: string, value: unknown) => void) | undefined} onNews Told each finding at once.
 */
module.exports = function createFrames(plan, request, onNews) {
  const stride = plan.nodeCount + 1;
  const modules = new Set(plan.files.map(({ node }) => node));
  /** @type {Map<string, Script>} */
  const scripts = new Map();
  /** @type {Map<number, Script>} Where each module was first loaded from. */
  const homes = new Map();
  /** The edges that the real stack has confirmed, in any test. */
  const confirmed = new Set();
  /** @type {{ unknown: Frame[], caller: number, callee: number }[]} */
  let undecided = [];
  /** @type {number[]} The functions whose default values or fields are being evaluated. */
  const evaluating = [];
  /** @type {Partial<Evidence>} What holds for the rest of the process. */
  const lasting = { lost: new Set(), built: new Set() };
  /** @type {Record<string, Set<unknown>>} */
  let seen = {};
  /** @type {number[]} */
  let cached = [];
  /** @type {Uint8Array} */
  let cache;
  let callsToCheck = request.checkedCalls;
  let entering = { node: 0, register: 0, isChecked: false };

  /** @type {(kind: keyof Evidence, value: unknown) => void} */
  function note(kind, value) {
    const known = (seen[kind] ??= new Set());
    if (known.has(value)) return;
    known.add(value);
    onNews?.(kind, value);
  }

  /** @type {(kind: 'lost' | 'built', value: string) => void} */
  function noteForGood(kind, value) {
    lasting[kind]?.add(value);
    note(kind, value);
  }

  /** @param {NodeJS.CallSite} site */
  function scriptOf(site) {
    const location = site.getFileName() ?? '';
    let script = scripts.get(location);
    if (script === undefined) {
      const name = location.startsWith('file://') ? decodeURIComponent(location.slice(7)) : location;
      const isProject = name.startsWith(request.root) && !name.includes('/node_modules/');
      script = { name, isProject, isLoader: LOADER.test(name), owners: new Map() };
      scripts.set(location, script);
    }
    return script;
  }

  /** @param {NodeJS.CallSite} site A class's initializers start where its constructor does. */
  function placeOf(site) {
    const place = (site.getEnclosingLineNumber() ?? 0) * 2 ** 26 + (site.getEnclosingColumnNumber() ?? 0);
    return site.getFunctionName()?.startsWith('<') ? -place : place;
  }

  /** @type {(above: Function, limit: number) => NodeJS.CallSite[]} */
  function capture(above, limit) {
    /** @type {{ stack: NodeJS.CallSite[] | string }} */
    const holder = { stack: '' };
    Error.stackTraceLimit = limit;
    Error.captureStackTrace(holder, above);
    return typeof holder.stack === 'string' ? [] : holder.stack;
  }

  /** @type {(site: NodeJS.CallSite | undefined, node: number) => void} */
  function learn(site, node) {
    if (site === undefined) return note('lost', 'It runs code of the project while a stack is formatted.');
    if (site.isEval()) return note('lost', "It evaluates the text of one of the project's functions.");
    const [script, place] = [scriptOf(site), placeOf(site)];
    const known = script.owners.get(place) ?? node;
    // A bundle has the top-level code of many modules in one frame.
    if (known !== node && !(modules.has(known) && modules.has(node))) {
      noteForGood('lost', `A build step has merged functions in ${script.name}.`);
    }
    script.owners.set(place, node);
  }

  /**
   * The nearest node on a stack, and the other frames above it. Nothing if the stack is too short to tell.
   * @param {NodeJS.CallSite[]} sites
   * @param {number} from
   * @param {boolean} isWhole
   */
  function nearest(sites, from, isWhole) {
    const found = { node: 0, depth: 0, unknown: /** @type {Frame[]} */ ([]), isLoading: false, line: 0 };
    for (let index = from; index < sites.length; index++) {
      const site = sites[index];
      if (site.isAsync()) return found;
      const script = scriptOf(site);
      if (script.owners.size > 0 || script.isProject) {
        const place = placeOf(site);
        found.node = script.owners.get(place) ?? 0;
        if (found.node !== 0) return found;
        found.unknown.push({ script, place });
      } else if (script.name.endsWith('/register.cjs') && site.getFunctionName() === 'within') {
        found.node = evaluating[evaluating.length - 1];
        found.unknown.length = 0;
        return found;
      } else if (site.isEval() && isEvaluatedByProject(site)) {
        note('influences', 'generated code');
      }
      found.isLoading ||= script.isLoader;
      if (script.name !== '') found.depth++;
    }
    return isWhole ? found : undefined;
  }

  /** @param {NodeJS.CallSite} site */
  function isEvaluatedByProject(site) {
    const origin = site.getEvalOrigin() ?? '';
    return origin.includes(request.root) && !origin.includes('/node_modules/');
  }

  /** @type {(above: Function, starting?: number) => NonNullable<ReturnType<typeof nearest>>} */
  function walk(above, starting) {
    for (let limit = 3; ; limit *= 6) {
      const sites = capture(above, limit);
      if (starting !== undefined && limit === 3) learn(sites[0], starting);
      const found = nearest(sites, starting === undefined ? 0 : 1, sites.length < limit);
      if (found !== undefined) return found;
    }
  }

  /** @type {(caller: number, callee: number) => void} */
  function addEdge(caller, callee) {
    note('edges', caller * stride + callee);
    confirmed.add(caller * stride + callee);
    cached.push(callee * stride + caller);
  }

  function emptyCache() {
    for (const index of cached) cache[index] = 0;
    cached = [];
  }

  function decide() {
    for (const { unknown, caller, callee } of undecided) {
      const node = unknown.map(({ script, place }) => script.owners.get(place)).find(Boolean) ?? caller;
      if (node === 0) note('entered', callee);
      else note('edges', node * stride + callee);
    }
    undecided = [];
  }

  /** @param {() => void} callback */
  const afterThisJob = (callback) => void Promise.resolve().then(callback);

  return {
    plan,
    addEdge,
    afterThisJob,
    evaluating,
    note,
    noteForGood,
    walk,

    /** @type {(influence: string, above: Function) => void} Notes an influence if a node brought it about. */
    notice(influence, above) {
      if (seen.influences?.has(influence)) return;
      const { node, isLoading } = walk(above);
      if (node !== 0 && !isLoading) note('influences', influence);
    },

    /** @param {Uint8Array} written The table in which inserted code finds the edges of this test. */
    useCache: (written) => void (cache = written),

    /** @type {(node: number, register: number, isChecked: boolean) => void} */
    beforeEntering(node, register, isChecked) {
      entering = { node, register, isChecked };
    },

    afterEntering() {
      if (callsToCheck === 0) return;
      callsToCheck--;
      emptyCache();
    },

    /** @param {Function} above */
    findCaller(above) {
      const { node: callee, register, isChecked } = entering;
      const { node, unknown } = walk(above, callee);
      if (unknown.length > 0 && isChecked) {
        // A parameter's pattern may have made the call, in a function whose body has yet to start.
        if (undecided.push({ unknown, caller: node, callee }) === 1) afterThisJob(decide);
        return undefined;
      }
      if (unknown.length > 0 && register !== 0 && register !== node && !modules.has(register)) {
        note('lost', `A caller in ${unknown[0].script.name} cannot be told.`);
      }
      if (node !== 0) return { node, keepsRegister: plan.keepsRegister[node] && unknown.length === 0 };
      note('entered', callee);
      return undefined;
    },

    /** @type {(caller: number, callee: number) => boolean} */
    hasEdge(caller, callee) {
      if (callsToCheck > 0 || !confirmed.has(caller * stride + callee)) return false;
      const index = callee * stride + caller;
      if (index < cache.length) {
        cache[index] = 1;
        cached.push(index);
      }
      note('edges', caller * stride + callee);
      return true;
    },

    /** @type {(above: Function, node: number) => void} Top-level code starts or goes on. */
    load(above, node) {
      const [site] = capture(above, 1);
      learn(site, node);
      note('entered', node);
      if (site === undefined) return;
      if (!homes.has(node)) homes.set(node, scriptOf(site));
      if (homes.get(node) !== scriptOf(site)) {
        // The functions of a second copy have other frames, and a known edge would not show them to us.
        callsToCheck = Infinity;
        emptyCache();
      }
    },

    /** @param {...unknown} items `lost`, and why. */
    write: (...items) => note('lost', `The probe failed: ${items[1]}`),

    /** @type {(path: string, by: number) => void} */
    read: (path, by) => note('reads', JSON.stringify([path, by])),

    prepare() {},

    /** @returns {Partial<Evidence>} */
    take() {
      decide();
      emptyCache();
      for (const reason of lasting.lost ?? []) note('lost', reason);
      for (const path of lasting.built ?? []) note('built', path);
      const taken = seen;
      seen = {};
      return taken;
    },
  };
};
