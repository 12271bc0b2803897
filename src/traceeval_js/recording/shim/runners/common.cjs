'use strict';
// What the adapters for several runners share.

const Module = require('node:module');
const { inspect } = require('node:util');
const { replaceMethod } = require('../../../tracing/shim/host.cjs');

const { apply } = Reflect;
/** Holds the path of the request. A process that runs tests removes it, so that its children go untraced. */
const VARIABLE = 'TRACEEVAL_RECORDING';

/**
 * Calls back once a module of the runner has been loaded, wherever the runner is installed.
 * @param {RegExp} pattern
 * @param {(module: NodeJS.Module) => void} adapt
 */
function whenLoaded(pattern, adapt) {
  replaceMethod(Module.prototype, 'load', (load, module, args) => {
    const result = apply(load, module, args);
    if (pattern.test(args[0])) adapt(module);
    return result;
  });
}

/** @param {any} error What a runner keeps of a failure, as one short text. */
function describeError(error) {
  const cause = (Array.isArray(error) ? error[0] : error) ?? '';
  const text = typeof cause === 'string' ? cause : (cause.message ?? inspect(cause));
  // eslint-disable-next-line no-control-regex
  return `${text}`.replace(/\x1b\[[\d;]*m/g, '').slice(0, 600);
}

/**
 * Tells the values that `test.each` passes to a test.
 * @param {any} register The runner's `test` or `it`.
 * @param {(parameters: string) => void} onRun
 */
function watchTables(register, onRun) {
  if (typeof register?.each !== 'function') return;
  const all = { depth: 8, breakLength: Infinity, maxArrayLength: 1000, customInspect: false };
  replaceMethod(register, 'each', (each, receiver, table) => {
    const define = apply(each, receiver, table);
    return (/** @type {any[]} */ ...args) => {
      const at = args.findIndex((argument, position) => position > 0 && typeof argument === 'function');
      if (at > 0) {
        replaceMethod(args, `${at}`, (body, context, values) => {
          onRun(values.map((value) => inspect(value, all)).join(', '));
          return apply(body, context, values);
        });
      }
      return apply(define, undefined, args);
    };
  });
}

/** @type {(node: any, parentOf: (node: any) => any) => any[]} The groups around a test, outermost first. */
function groupsAround(node, parentOf) {
  const groups = [];
  for (let group = parentOf(node); group; group = parentOf(group)) groups.unshift(group);
  return groups;
}

module.exports = { VARIABLE, describeError, groupsAround, replaceMethod, watchTables, whenLoaded };
