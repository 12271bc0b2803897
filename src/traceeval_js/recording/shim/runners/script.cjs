'use strict';
// Follows one test file that runs as a process of its own: under node:test, under tape, or with neither.

/** @import { Session, Test } from '../types' */

const { createHook } = require('node:async_hooks');
const { VARIABLE, describeError, groupsAround, replaceMethod, whenLoaded } = require('./common.cjs');

const { apply } = Reflect;
const { queueMicrotask, setImmediate } = globalThis;

/**
 * A subtest is part of the test that starts it.
 * @param {Session} session
 * @param {any} prototype Of Node's own class of tests, suites and hooks.
 * @param {(titles: string[]) => Test} name
 */
function followNodeTest(session, prototype, name) {
  /** @type {Map<object, Test>} */
  const tests = new Map();
  /** @param {any} node */
  const groupsOf = (node) => groupsAround(node, ({ parent }) => parent);
  /** @type {(node: any) => boolean} */
  const isGroup = (node) => !node.parent || (node.constructor.name === 'Suite' && isGroup(node.parent));
  /** @type {(node: any) => boolean} */
  const hasPassed = (node) => (node.passed || node.isTodo) && node.subtests.every(hasPassed);
  /** @type {(node: any) => boolean} */
  const isWanted = (node) => testOf(node)?.isWanted ?? node.subtests.map(isWanted).includes(true);
  let hasRun = false;

  /** @param {any} node */
  function testOf(node) {
    if (!tests.has(node) && node.constructor.name === 'Test' && node.parent && isGroup(node.parent)) {
      tests.set(node, name([...groupsOf(node).slice(1), node].map((each) => each.name)));
    }
    return tests.get(node);
  }

  replaceMethod(prototype, 'createHook', (create, group, args) => {
    const kind = args[0];
    if ((kind === 'before' || kind === 'after') && typeof args[1] === 'function' && isGroup(group)) {
      replaceMethod(args, '1', (hook, receiver, values) => {
        if (group.parent && session.isAlone && !isWanted(group)) return values[1]?.();
        if (kind === 'after') session.tearDown();
        else session.setUp(group);
        try {
          return apply(hook, receiver, values);
        } finally {
          // A hook outside any suite starts at once, and the file is loaded further while it waits.
          if (kind === 'before' && !group.parent && !hasRun) {
            session.resumeLoading();
            queueMicrotask(() => session.isTesting() || session.setUp(group));
          }
        }
      });
    }
    return apply(create, group, args);
  });
  replaceMethod(prototype, 'run', (run, node, args) => {
    const test = testOf(node);
    hasRun ||= test !== undefined;
    if (test?.isWanted) session.start(test, groupsOf(node));
    else if (test) Object.assign(node, { fn() {}, skipped: true });
    return apply(run, node, args);
  });
  replaceMethod(prototype, 'postRun', (finish, node, args) => {
    const test = testOf(node);
    if (test?.isWanted && !test.isReported) {
      const failed = [node, ...node.subtests, ...groupsOf(node)].find(({ error }) => error);
      const verdict = node.skipped || node.isTodo ? 'skipped' : hasPassed(node) ? 'passed' : 'failed';
      session.end(test, verdict, verdict === 'failed' ? describeError(failed?.error) : '');
    }
    return apply(finish, node, args);
  });
}

/**
 * A subtest is part of the test that starts it.
 * @param {Session} session
 * @param {any} prototype Of tape's class of tests.
 * @param {(titles: string[]) => Test} name
 */
function followTape(session, prototype, name) {
  /** @type {{ test: Test, isSkipped: boolean, failure: string, hasEnded: boolean } | undefined} */
  let current;
  let isIdle = false;

  /** The code after `t.end()` is still the test's. */
  function end() {
    if (!current?.hasEnded) return;
    const { test, isSkipped, failure } = current;
    current = undefined;
    session.end(test, isSkipped ? 'skipped' : failure ? 'failed' : 'passed', failure);
  }

  replaceMethod(prototype, 'run', (run, tape, args) => {
    end();
    if (current === undefined) {
      const test = name([tape.name]);
      if (!test.isWanted) return apply(run, Object.assign(tape, { _skip: true }), args);
      const isSkipped = Boolean(tape._skip || !tape._cb);
      const started = { test, isSkipped, failure: '', hasEnded: false };
      current = started;
      session.start(test, []);
      tape.once('end', () => {
        started.hasEnded = true;
        setImmediate(end);
      });
    }
    const holder = current;
    tape.on('result', (/** @type {any} */ result) => {
      if (result?.ok === false && !result.todo) holder.failure ||= describeError(result.name) || 'It failed.';
    });
    return apply(run, tape, args);
  });
  process.prependListener('exit', () => {
    // Tape fails a test that is still waiting when there is nothing left to wait for.
    if (current && isIdle) Object.assign(current, { hasEnded: true, failure: 'It never ended.' });
    end();
  });
  process.on('beforeExit', () => (isIdle = true));
}

/** @param {Session} session */
module.exports = function followScript(session) {
  const path = session.request.file ?? '';
  /** @type {Test[]} */
  const tests = [];
  /** @param {string[]} titles */
  const name = (titles) => tests[tests.push(session.name(path, titles)) - 1];

  delete process.env[VARIABLE];
  session.open();
  session.at(path);
  whenLoaded(/\/tape\/lib\/test\.js$/, ({ exports }) => followTape(session, exports.prototype, name));
  // Node exports no class of tests, but each test is an asynchronous resource.
  const finder = createHook({
    init(_, type, __, resource) {
      if (type !== 'Test') return;
      finder.disable();
      followNodeTest(session, Object.getPrototypeOf(resource), name);
    },
  }).enable();

  let isExiting = false;

  /** @param {unknown} status This comes after the listeners for `exit`, in which a runner may still end tests. */
  function conclude(status) {
    if (!isExiting || session.isTesting()) return;
    isExiting = false;
    const hasFailed = Boolean(status || process.exitCode);
    if (tests.length === 0 && !hasFailed) session.endAsOneTest(path);
    session.close();
    const isExplained = tests.some(({ isWanted, verdict }) => isWanted && verdict === 'failed');
    if (hasFailed && !isExplained) session.at(path);
    else session.finish();
  }

  replaceMethod(process, 'emit', (emit, receiver, args) => {
    isExiting ||= args[0] === 'exit';
    const result = apply(emit, receiver, args);
    if (args[0] === 'exit') conclude(args[1]);
    return result;
  });
  // A listener may itself end the process, as that of tape 4 does.
  replaceMethod(process, 'reallyExit', (exit, receiver, args) => {
    conclude(args[0]);
    return apply(exit, receiver, args);
  });
};
