'use strict';
// The run-time half of the probe engine; probe.py inserts the calls. The files on disk stay as they
// are, and Node's loaders are handed the probed text.

/** @import { Witness } from './types' */

const fs = require('node:fs');
const Module = require('node:module');
const { isPromise, isProxy } = require('node:util').types;
const { replaceMethod, stackFailure, start } = require('./host.cjs');

const { apply } = Reflect;
const MOST_CACHED = 1 << 24;

/** @param {Witness} witness */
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

    /** @type {(object: unknown, file: number, line: number) => unknown} The object of a `with`. */
    scope(object, file, line) {
      if (isProxy(object)) {
        const path = witness.plan.files.find(({ node }) => node === file)?.path;
        witness.write(
          'lost',
          `${path}:${line} cannot be instrumented: \`with\` on a proxy would see the probe.`,
        );
      }
      return object;
    },
  };
  return { probe, written };
}

/**
 * @param {Witness} witness
 * @param {{ current: number }} probe
 */
function hookLoaders(witness, probe) {
  const decode = TextDecoder.prototype.decode.bind(new TextDecoder());

  /** @type {<T extends string | NodeJS.ArrayBufferView | ArrayBuffer>(at: string, source: T) => T | string} */
  const probed = (location, source) => {
    const file = witness.fileAt(location);
    return file && witness.expects(file, typeof source === 'string' ? source : decode(source))
      ? file.text
      : source;
  };

  replaceMethod(Module.prototype, '_compile', (compile, receiver, args) => {
    const importer = probe.current;
    if (typeof args[0] === 'string' && typeof args[1] === 'string') args[0] = probed(args[1], args[0]);
    probe.current = 0;
    try {
      return apply(compile, receiver, args);
    } finally {
      probe.current = importer;
    }
  });
  if (!witness.plan.mayImport) return;

  if (typeof Module.registerHooks === 'function') {
    Module.registerHooks({
      load(url, context, next) {
        const loaded = next(url, context);
        if (loaded.format === 'module' && loaded.source) loaded.source = probed(url, loaded.source);
        return loaded;
      },
    });
    return;
  }
  // Before Node 22.15, hooks need a thread of their own, which would double the time of a small program.
  replaceMethod(fs, 'readFileSync', (read, receiver, args, self) => {
    const content = apply(read, receiver, args);
    return witness.isCalledByModuleLoader(self) ? probed(args[0].href, content) : content;
  });
  replaceMethod(fs.promises, 'readFile', (read, receiver, args, self) => {
    const reading = apply(read, receiver, args);
    return witness.isCalledByModuleLoader(self)
      ? (async () => probed(args[0].href, await reading))()
      : reading;
  });
  if (typeof Module.register === 'function') {
    replaceMethod(Module, 'register', (register, receiver, args) => {
      witness.write(
        'lost',
        'it registers module hooks, which hide modules from the probe before Node 22.15.',
      );
      return apply(register, receiver, args);
    });
  }
}

start((witness) => {
  const { probe, written } = createProbe(witness);
  hookLoaders(witness, probe);
  return Object.assign(probe, { written });
});
