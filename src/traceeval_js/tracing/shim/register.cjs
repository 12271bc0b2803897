'use strict';
// The functions that the code from probe.py calls. They keep a register at the node that is running.

/** @import { Observer } from './types' */

const { isPromise, isProxy } = require('node:util').types;
const { stackFailure } = require('./host.cjs');

const MOST_CACHED = 1 << 24;

/**
 * @param {Observer} witness
 * @returns {(object: unknown, file: number, line: number) => unknown} Passes on the object of a `with`.
 */
function scopeCheck(witness) {
  return (object, file, line) => {
    if (isProxy(object)) {
      const path = witness.plan.files.find(({ node }) => node === file)?.path;
      witness.write(
        'lost',
        `${path}:${line} cannot be instrumented: \`with\` on a proxy would see the probe.`,
      );
    }
    return object;
  };
}

/** @param {Observer} witness */
function createProbe(witness) {
  const { nodeCount } = witness.plan;
  // Inserted code looks an edge up here, and calls `enter` only if it is new or beyond the table.
  const written = new Uint8Array(Math.min((nodeCount + 1) ** 2, MOST_CACHED));
  let willReset = false;

  function reset() {
    willReset = false;
    probe.current = 0;
  }

  /**
   * Lets the real stack say who called, and returns what the register is to hold after the call.
   * @param {number} node
   * @param {Function} entrance
   */
  function enterByStack(node, entrance) {
    let restored = probe.current;
    try {
      const caller = witness.findCaller(entrance);
      if (caller === undefined) {
        restored = 0;
      } else {
        witness.addEdge(caller.node, node);
        written[node * (nodeCount + 1) + caller.node] = 1;
        if (restored === 0 && caller.keepsRegister && entrance === probe.enter) restored = caller.node;
      }
    } catch (error) {
      throw stackFailure(witness, error);
    }
    return restored;
  }

  const probe = {
    /** The node that is running, or 0 if only the stack can tell. */
    current: 0,

    /** @type {(node: number) => number} */
    enter(node) {
      const caller = probe.current;
      return caller !== 0 && witness.hasEdge(caller, node) ? caller : enterByStack(node, probe.enter);
    },

    /** @type {(node: number) => number} For a function that may be called behind the register's back. */
    enterChecked(node) {
      return enterByStack(node, probe.enterChecked);
    },

    /** @type {(node: number, evaluate: () => unknown) => unknown} For code that runs before a body. */
    within(node, evaluate) {
      const caller = probe.current;
      probe.current = node;
      try {
        return evaluate();
      } finally {
        probe.current = caller;
      }
    },

    /** @type {(value: unknown, caller: number) => unknown} */
    suspend(value, caller) {
      probe.current = caller;
      return value;
    },

    /** @type {(value: unknown, caller: number) => unknown} Awaiting an object may run a getter or trap. */
    suspendOn(value, caller) {
      const isObject = (typeof value === 'object' && value !== null) || typeof value === 'function';
      probe.current = isObject && !isPromise(value) ? 0 : caller;
      return value;
    },

    /** @type {(value: unknown, node: number) => unknown} */
    resume(value, node) {
      probe.current = node;
      return value;
    },

    /** @type {(value: unknown, node: number) => unknown} Top-level code cannot stand inside `try`. */
    load(value, node) {
      if (!willReset) witness.afterThisJob(reset);
      willReset = true;
      probe.current = node;
      return value;
    },

    scope: scopeCheck(witness),
  };
  return { probe, written };
}

module.exports = { createProbe, scopeCheck };
