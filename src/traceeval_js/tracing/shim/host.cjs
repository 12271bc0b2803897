'use strict';
// What both engines need in the program's own context. Code that runs after the program has started
// uses only built-ins that were saved before.

/** @import { Witness } from './types' */

const fs = require('node:fs');
const { resolve } = require('node:path');
const vm = require('node:vm');

const { closeSync, openSync, unlinkSync, writeSync } = fs;
const { apply, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;
const { RangeError } = globalThis;
const exitAtOnce = Reflect.get(process, 'reallyExit').bind(process);
const APPEND = fs.constants.O_WRONLY | fs.constants.O_APPEND;

/** @type {WeakMap<Function, Function>} Each function that we put in, to the one that it stands for. */
const replaced = new WeakMap();
const originalOf = replaced.get.bind(replaced);
const noteOriginal = replaced.set.bind(replaced);

/**
 * Puts a look-alike in the place of a built-in method.
 * @param {any} holder
 * @param {string} key
 * @param {(original: Function, receiver: any, args: any[], self: Function) => unknown} behaviour
 */
function replaceMethod(holder, key, behaviour) {
  const original = holder[key];
  const { method } = {
    /** @type {(...args: unknown[]) => unknown} */
    method(...args) {
      return behaviour(original, this, args, method);
    },
  };
  const names = ownKeys(original);
  for (let index = 0; index < names.length; index++) {
    const name = names[index];
    const descriptor = getOwnPropertyDescriptor(original, name);
    if (descriptor && name !== 'prototype') defineProperty(method, name, descriptor);
  }
  setPrototypeOf(method, getPrototypeOf(original));
  noteOriginal(method, original);
  holder[key] = method;
}

/**
 * The file is opened for each record, so the program can neither close it nor get its descriptor.
 * @param {string} report
 * @param {string} record
 */
function append(report, record) {
  try {
    const descriptor = openSync(report, APPEND);
    try {
      writeSync(descriptor, record);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    // A full stack stops the call itself. After any other error, no report is better than a partial one.
    if (error instanceof RangeError) throw error;
    try {
      unlinkSync(report);
    } finally {
      exitAtOnce(1);
    }
  }
}

/**
 * What to throw when reading the stack failed. Only a full stack is the program's own doing, and the
 * realm's error for that would fail the program's `instanceof`.
 * @param {Pick<Witness, 'write'>} witness
 * @param {any} error
 */
function stackFailure(witness, error) {
  if (error.name !== 'RangeError') witness.write('lost', `the tracer could not read the stack (${error}).`);
  return new RangeError('Maximum call stack size exceeded');
}

/** @param {Witness} witness */
function watchForProcesses(witness) {
  const note = () => witness.write('process');
  const channels = require('node:diagnostics_channel');
  channels.subscribe('worker_threads', note);
  channels.subscribe('child_process', note);
  if (!witness.plan.maySpawn) return;
  for (const key of ['spawnSync', 'execSync', 'execFileSync']) {
    replaceMethod(require('node:child_process'), key, (original, receiver, args) => {
      note();
      return apply(original, receiver, args);
    });
  }
}

/**
 * Calls back before code first runs in each `vm` context, with a function that runs a script there.
 * @param {(run: (script: vm.Script) => any) => void} prepare
 */
function inEveryContext(prepare) {
  const { isContext, Script } = vm;
  const { runInContext } = Script.prototype;
  const prepared = new WeakSet();
  const [has, add] = [prepared.has.bind(prepared), prepared.add.bind(prepared)];
  /** @param {any} context */
  const meet = (context) => {
    if (typeof context !== 'object' || context === null || !isContext(context) || has(context)) return;
    add(context);
    prepare((script) => apply(runInContext, script, [context]));
  };
  // Every other way to run a script in a context ends in this one.
  replaceMethod(Script.prototype, 'runInContext', (run, receiver, args) => {
    meet(args[0]);
    return apply(run, receiver, args);
  });
  replaceMethod(vm, 'compileFunction', (compile, receiver, args) => {
    meet(args[2]?.parsingContext);
    return apply(compile, receiver, args);
  });
}

/**
 * Functions and stacks print as they would untraced.
 * @param {Witness} witness
 */
function disguise(witness) {
  /** @param {object | null} functionPrototype */
  const hide = (functionPrototype) =>
    replaceMethod(functionPrototype, 'toString', (toString, receiver) =>
      witness.withoutInsertions(apply(toString, originalOf(receiver) ?? receiver, [])),
    );
  hide(Function.prototype);
  inEveryContext((run) => hide(getPrototypeOf(run(new vm.Script('() => {}')))));
  if (typeof Error.prepareStackTrace === 'function') {
    replaceMethod(Error, 'prepareStackTrace', (prepare, receiver, args) =>
      apply(prepare, receiver, [args[0], witness.asUntraced(args[1])]),
    );
  }
}

/** @type {vm.Context | undefined} */
let privateRealm;

/**
 * The exports of one of the shim's files, which runs in a context with built-ins of its own.
 * @param {string} name
 * @returns {any}
 */
function loadPrivately(name) {
  const [path, module] = [`${__dirname}/${name}`, { exports: null }];
  const options = { filename: path, parsingContext: (privateRealm ??= vm.createContext()) };
  vm.compileFunction(fs.readFileSync(path, 'utf8'), ['module'], options)(module);
  return module.exports;
}

/** If the sandbox started this process ahead of its program, blocks until the program is there. */
function awaitProgram() {
  const pipe = process.env.TRACEEVAL_WAIT_FOR;
  if (pipe === undefined) return;
  delete process.env.TRACEEVAL_WAIT_FOR;
  const descriptor = openSync(pipe, 'r');
  unlinkSync(pipe);
  if (fs.readSync(descriptor, new Uint8Array(1)) === 0) exitAtOnce(1);
  closeSync(descriptor);
}

/** @param {string} root */
function createWitness(root) {
  /** @type {typeof import('./realm.cjs')} */
  const create = loadPrivately('realm.cjs');
  awaitProgram();
  return create({
    planText: fs.readFileSync(`${root}/plan.json`, 'utf8'),
    folder: `${root}/program/`,
    shimFolder: `${__dirname}/`,
    append: (record) => append(`${root}/report`, record),
  });
}

/**
 * Starts an engine, unless this is a worker, which inherits Node's flags but is not traced.
 * @param {(witness: Witness, root: string) => object} engine Returns what the program's code is to reach.
 */
function start(engine) {
  if (process.env.TRACEEVAL_WORKSPACE === undefined) return;
  const root = resolve(process.env.TRACEEVAL_WORKSPACE);
  const witness = createWitness(root);
  witness.plan.mayImport ||= 'TRACEEVAL_PACKAGES' in process.env;
  delete process.env.TRACEEVAL_WORKSPACE;
  delete process.env.TRACEEVAL_PACKAGES;
  const clock = process.env.TRACEEVAL_CLOCK;
  delete process.env.TRACEEVAL_CLOCK;
  if (clock !== undefined) {
    const [start, oversleep] = clock ? clock.split(' ').map(Number) : [];
    replaced.set(...require('./conditions.cjs')(witness, start, oversleep, replaceMethod));
  }
  process.execArgv.length = 0;
  watchForProcesses(witness);
  disguise(witness);
  // A script's `const` is visible from every module, and is no property of the global object.
  const { handle } = witness.plan;
  Reflect.set(globalThis, `${handle}shim`, engine(witness, root));
  vm.runInThisContext(`const ${handle} = ${handle}shim, ${handle}written = ${handle}.written;`);
  Reflect.deleteProperty(globalThis, `${handle}shim`);
  for (const path of Object.keys(require.cache)) delete require.cache[path];
  witness.write('whole');
}

module.exports = {
  exitAtOnce,
  inEveryContext,
  loadPrivately,
  originalOf,
  replaceMethod,
  stackFailure,
  start,
};
