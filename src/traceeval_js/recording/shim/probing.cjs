'use strict';
// Makes the probe reachable from the project's code, in every context that the runner makes for it.

/** @import { Frames, Request } from './types' */

const vm = require('node:vm');
const { inEveryContext, originalOf, replaceMethod } = require('../../tracing/shim/host.cjs');
const { createProbe } = require('../../tracing/shim/register.cjs');

const { apply } = Reflect;

/** @param {Frames} frames */
function probeFor(frames) {
  const { probe, written } = createProbe(frames);
  const { enter, enterChecked, load, within } = probe;
  frames.useCache(written);

  /** @type {(original: (node: number) => number, isChecked: boolean) => (node: number) => number} */
  const entrance = (original, isChecked) => (node) => {
    frames.beforeEntering(node, probe.current, isChecked);
    const restored = original(node);
    frames.afterEntering();
    return restored;
  };
  probe.enter = entrance(enter, false);
  probe.enterChecked = entrance(enterChecked, true);
  probe.load = (value, node) => {
    if (node !== 0) frames.load(probe.load, node);
    return load(value, node);
  };
  probe.within = (node, evaluate) => {
    frames.evaluating.push(node);
    try {
      return within(node, evaluate);
    } finally {
      frames.evaluating.pop();
    }
  };
  /** @type {(holder: any, keys: PropertyKey[], node: number, pass: (result: any) => unknown) => object} */
  function forwarding(holder, keys, node, pass) {
    /** @type {Record<PropertyKey, unknown>} */
    const copy = {};
    for (let index = 0; index < keys.length; index++) {
      const method = holder[keys[index]];
      if (typeof method !== 'function') continue;
      copy[keys[index]] = (/** @type {unknown[]} */ ...args) =>
        pass(probe.within(node, () => apply(method, holder, args)));
    }
    return copy;
  }

  return Object.assign(probe, {
    written,
    /**
     * The operand of `yield*`. A transpiler's helper may advance it with no frame of the generator beneath.
     * @type {(iterable: any, node: number) => unknown}
     */
    delegate(iterable, node) {
      if (!iterable?.[Symbol.iterator] && !iterable?.[Symbol.asyncIterator]) return iterable;
      return forwarding(iterable, [Symbol.iterator, Symbol.asyncIterator], node, (iterator) =>
        forwarding(iterator, ['next', 'throw', 'return'], node, (result) => result),
      );
    },
    /** @param {string} path */
    built: (path) => frames.noteForGood('built', path),
    /** @param {string} place */
    unparsed: (place) => frames.noteForGood('lost', `${place} has syntax that cannot be instrumented.`),
  });
}

/**
 * Lets a context's functions print as they were written, and notices its random numbers.
 * @param {any} realm Its global object.
 * @param {Frames} frames
 */
function watchBuiltIns(realm, frames) {
  const { handle } = frames.plan;
  const mark = handle.replaceAll('$', '\\$');
  // An arrow's own text ends before the last mark does.
  const insertion = new RegExp(` /\\*${mark}<\\*/.*?(?:/\\*${mark}>\\*/|$)`, 'g');
  const reformatted = new RegExp(`/\\*${mark}<\\*/\\s`);
  replaceMethod(realm.Function.prototype, 'toString', (toString, receiver, _, self) => {
    const text = /** @type {string} */ (apply(toString, originalOf(receiver) ?? receiver, []));
    if (!text.includes(handle)) return text;
    const written = text.replace(insertion, '');
    if (!written.includes(handle) && !reformatted.test(text)) return written;
    const { node, depth } = frames.walk(self);
    if (node !== 0 && depth === 0) {
      frames.note(
        'lost',
        'It reads the text of a function, from which a transpiler will not let the probe go.',
      );
    }
    return text;
  });
  replaceMethod(realm.Math, 'random', (random, receiver, _, self) => {
    frames.notice('random data', self);
    return apply(random, receiver, []);
  });
}

/** @type {(frames: Frames, request: Request) => void} */
module.exports = function expose(frames, request) {
  const probe = probeFor(frames);
  const { handle } = frames.plan;
  // A script's `const` is quicker to reach than a property of a context, and no test can see it as a leak.
  const declaration = new vm.Script(
    `let ${handle}, ${handle}written;` +
      `(probe) => { ${handle} = probe; ${handle}written = probe.written; return { Function, Math }; }`,
  );
  // Under jest, what runs outside a context is part of the runner, such as a transformer of the project's.
  if (request.runner !== 'jest') watchBuiltIns(declaration.runInThisContext()(probe), frames);
  inEveryContext((run) => watchBuiltIns(run(declaration)(probe), frames));
};
