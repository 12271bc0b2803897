'use strict';
// Follows mocha through the events of its runner.

/** @import { Session, Test, Verdict } from '../types' */

const { resolve } = require('node:path');
const { VARIABLE, describeError, groupsAround, replaceMethod, whenLoaded } = require('./common.cjs');

const { apply } = Reflect;
const { setImmediate } = globalThis;
const exit = process.exit.bind(process);

/** @type {(session: Session, runner: any) => void} */
function follow(session, runner) {
  /** @type {Map<any, Test>} */
  const tests = new Map();
  /** @type {{ runnable: any, test: Test, verdict: Verdict, detail: string } | undefined} */
  let current;
  let failedHook = '';
  /** @param {any} runnable */
  const groupsOf = (runnable) => groupsAround(runnable, (node) => node.parent);

  /** @param {any} suite */
  function choose(suite) {
    suite._bail = false;
    suite.tests = suite.tests.filter((/** @type {any} */ runnable) => {
      const titles = [...groupsOf(runnable).slice(1), runnable].map(({ title }) => title);
      const test = session.name(runnable.file ?? suite.file ?? '', titles);
      return tests.set(runnable, test) && test.isWanted;
    });
    suite.suites.forEach(choose);
  }

  /** Mocha says that a test has ended before its `afterEach` hooks run, so it lasts until what comes next. */
  function end() {
    if (current !== undefined) session.end(current.test, current.verdict, current.detail);
    current = undefined;
  }

  /** @param {any} runnable A test that is tried again is a copy. */
  const testOf = (runnable) => tests.get(runnable) ?? current?.test;

  runner.on('start', () => choose(runner.suite));
  runner.on('suite', (/** @type {any} */ suite) => {
    end();
    if (suite.file) session.at(suite.file);
  });
  runner.on('hook', (/** @type {any} */ hook) => {
    if (hook.parent._beforeAll.includes(hook)) {
      session.setUp(hook.parent);
    } else if (hook.parent._afterAll.includes(hook)) {
      end();
      session.tearDown();
    }
  });
  runner.on('test', (/** @type {any} */ runnable) => {
    const test = testOf(runnable);
    end();
    if (test === undefined) return;
    session.start(test, groupsOf(runnable));
    current = { runnable, test, verdict: 'failed', detail: '' };
  });
  runner.on('pass', () => current && !current.detail && (current.verdict = 'passed'));
  runner.on('fail', (/** @type {any} */ runnable, /** @type {unknown} */ error) => {
    const detail = describeError(error) || 'It failed.';
    if (runnable.type === 'hook') failedHook = detail;
    if (current !== undefined) Object.assign(current, { verdict: 'failed', detail });
  });
  runner.on('pending', (/** @type {any} */ runnable) => {
    if (current !== undefined && current.runnable === runnable) return void (current.verdict = 'skipped');
    end();
    const test = tests.get(runnable);
    if (test !== undefined) session.end(test, 'skipped');
  });
  runner.on('suite end', (/** @type {any} */ suite) => {
    end();
    if (!failedHook) return;
    for (const [runnable, test] of tests) {
      const isLeft = test.isWanted && !test.isStarted && !test.isReported;
      if (isLeft && groupsOf(runnable).includes(suite)) session.end(test, 'failed', failedHook);
    }
    failedHook = '';
  });
  runner.on('end', () => {
    end();
    session.close();
    session.finish();
    setImmediate(exit);
  });
}

/**
 * Tells the groups and tests that were just declared which file they are from, as early versions of mocha do not.
 * @type {(suite: any, path: string) => void}
 */
function noteFile(suite, path) {
  for (const runnable of suite.tests) runnable.file ??= path;
  for (const group of suite.suites.filter((/** @type {any} */ each) => !each.file)) {
    group.file = path;
    noteFile(group, path);
  }
}

/** @param {Session} session */
module.exports = function followMocha(session) {
  // A test may run a mocha of its own, so only the first is followed.
  let [isLoaded, isRunning] = [false, false];
  whenLoaded(/\/mocha\/lib\/mocha\.c?js$/, ({ exports: Mocha }) => {
    for (const key of ['loadFiles', 'loadFilesAsync'].filter((name) => name in Mocha.prototype)) {
      replaceMethod(Mocha.prototype, key, (load, mocha, args) => {
        if (!isLoaded) {
          isLoaded = true;
          delete process.env[VARIABLE];
          const helpers = session.request.helpers.map((path) => session.request.root + path);
          /** @param {string} path */
          const isNeeded = (path) => session.needs(path) || (session.isAlone && helpers.includes(path));
          mocha.files = mocha.files.filter((/** @type {string} */ path) => isNeeded(resolve(path)));
          mocha.suite.on('pre-require', (/** @type {unknown} */ _, /** @type {string} */ path) => {
            if (path) session.at(resolve(path));
          });
          mocha.suite.on('post-require', (/** @type {unknown} */ _, /** @type {string} */ path) => {
            if (path) noteFile(mocha.suite, resolve(path));
          });
          session.open();
        }
        return apply(load, mocha, args);
      });
    }
    replaceMethod(Mocha.Runner.prototype, 'run', (run, runner, args) => {
      if (!isRunning) follow(session, runner);
      isRunning = true;
      return apply(run, runner, args);
    });
  });
};
