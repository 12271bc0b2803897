'use strict';
// What the code from call_sites.py calls, in a run that logs its calls.

/** @import { Owner, Witness } from './types' */
/** @typedef {ReturnType<typeof import('./frame-calls.cjs')>} Calls */

const fs = require('node:fs');
const { exitAtOnce, loadPrivately, replaceMethod, stackFailure } = require('./host.cjs');
const { hookLoaders } = require('./loaders.cjs');
const { scopeCheck } = require('./register.cjs');

const { closeSync, openSync, writeSync } = fs;
const { apply } = Reflect;
const { RangeError } = globalThis;
const WRITE = fs.constants.O_WRONLY | fs.constants.O_CREAT;

/**
 * Node cannot map a file, so the last calls are written when the process ends. If it ends in another way,
 * their file is missing, and the trace fails.
 * @param {Witness} witness
 * @param {string} root
 * @param {number} most
 */
function openWriter(witness, root, most) {
  /** @type {import('./types').LogHost['save']} */
  function save(name, cells, offset) {
    try {
      const descriptor = openSync(`${root}/calls.${name}`, WRITE);
      try {
        for (let done = 0; done < cells.byteLength; ) {
          done += writeSync(descriptor, cells, done, cells.byteLength - done, offset + done);
        }
      } finally {
        closeSync(descriptor);
      }
    } catch (/** @type {any} */ error) {
      if (error instanceof RangeError) throw error;
      witness.write('lost', `the call log could not be written (${error.code}).`);
    }
  }

  /** @type {import('./types').CallWriter} */
  const writer = loadPrivately('call-writer.cjs')({ save, exit: () => exitAtOnce(1) }, most);
  replaceMethod(process, 'emit', (emit, receiver, args) => {
    try {
      return apply(emit, receiver, args);
    } finally {
      if (args[0] === 'exit') writer.finish();
    }
  });
  replaceMethod(process, 'reallyExit', (exit, receiver, args) => {
    writer.finish();
    return apply(exit, receiver, args);
  });
  return writer;
}

/**
 * Tells `calls` whenever a generator or an async function may be resumed.
 * @param {Witness} witness
 * @param {Calls} calls
 */
function watchResumptions(witness, calls) {
  const owners = witness.plan.files.flatMap((file) => [file, ...file.regions]);
  let isReturning = false;
  for (const kind of owners.some(({ isGenerator }) => isGenerator)
    ? [function* () {}, async function* () {}]
    : []) {
    const isAsync = kind.constructor.name === 'AsyncGeneratorFunction';
    for (const key of ['next', 'return', 'throw']) {
      replaceMethod(Object.getPrototypeOf(kind.prototype), key, (advance, generator, args) => {
        if (typeof generator !== 'object' || generator === null) return apply(advance, generator, args);
        const depth = calls.advance(generator);
        isReturning = isAsync && key === 'return';
        try {
          return apply(advance, generator, args);
        } finally {
          isReturning = false;
          calls.advanced(depth);
        }
      });
    }
  }
  if (!owners.some(({ isAsync }) => isAsync)) return;

  /** @param {Promise<unknown>} promise */
  function init(promise) {
    try {
      calls.promised(promise, init, isReturning);
    } catch (error) {
      // An error from a hook would end the process. If this promise resumes a function, the trace fails.
      stackFailure(witness, error);
    }
  }
  require('node:v8').promiseHooks.createHook({ init, before: calls.settle });
}

/**
 * @param {Witness} witness
 * @param {string} root
 */
function startLog(witness, root) {
  const { most, tracked } = /** @type {import('./types').LogPlan} */ (witness.plan.log);
  const writer = openWriter(witness, root, most);
  /** @type {Calls} */
  const calls = loadPrivately('frame-calls.cjs')(witness, writer, tracked);
  watchResumptions(witness, calls);

  /** @type {(entrance: Function) => Owner | undefined} */
  function beginByStack(entrance) {
    try {
      return calls.begin(entrance);
    } catch (error) {
      throw stackFailure(witness, error);
    }
  }

  /** @param {number} node */
  function beginModule(node) {
    try {
      calls.beginModule(beginModule, node);
    } catch (error) {
      throw stackFailure(witness, error);
    }
  }
  return { writer, calls, beginByStack, beginModule };
}

/**
 * For the second engine, which reads the stack at every call.
 * @param {Witness} witness
 * @param {string} root
 */
function withoutRegister(witness, root) {
  const { beginByStack, beginModule } = startLog(witness, root);
  hookLoaders(witness, { current: 0 });
  const begin = () => void beginByStack(begin);
  return { begin, beginModule, scope: scopeCheck(witness) };
}

/**
 * What the probe adds to its register's functions. It reads the stack only where those cannot tell.
 * @param {Witness} witness
 * @param {string} root
 * @param {{ current: number, written: Uint8Array }} probe
 */
function withRegister(witness, root, probe) {
  const { writer, calls, beginByStack, beginModule } = startLog(witness, root);
  const [{ latest, isTracked, earlyCount }, { written }] = [calls, probe];
  const width = witness.plan.nodeCount + 1;

  /** @type {(node: number) => number} Returns what the register is to hold after the call. */
  function begin(node) {
    const current = probe.current;
    if (isTracked[current] === 1 && isTracked[node] === 1 && earlyCount[node] === 0) {
      try {
        if (written[node * width + current] === 1 || witness.hasEdge(current, node)) {
          latest[node] = writer.append(node, latest[current]);
          return current;
        }
      } catch (error) {
        throw stackFailure(witness, error);
      }
    }
    const caller = beginByStack(begin);
    if (caller === undefined) return 0;
    written[node * width + caller.node] = 1;
    return current === 0 && caller.keepsRegister ? caller.node : current;
  }

  /** For a function that may be called behind the register's back. */
  const beginChecked = () => (beginByStack(beginChecked) === undefined ? 0 : probe.current);

  return {
    latest,
    begin,
    beginChecked,
    beginModule,

    release() {
      const current = probe.current;
      probe.current = 0;
      return current;
    },

    /** @type {(current: number, value: unknown) => unknown} */
    restore(current, value) {
      probe.current = current;
      return value;
    },
  };
}

module.exports = { withRegister, withoutRegister };
