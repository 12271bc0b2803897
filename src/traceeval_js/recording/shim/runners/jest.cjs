'use strict';
// Follows jest, under jest-circus or jest-jasmine2, without changing its configuration.

/** @import { Session, Test } from '../types' */

const { readFileSync } = require('node:fs');
const {
  VARIABLE,
  describeError,
  groupsAround,
  replaceMethod,
  watchTables,
  whenLoaded,
} = require('./common.cjs');

const { apply } = Reflect;
const FRAMEWORK = /\/(jest-circus\/(build\/)?runner|jest-jasmine2\/build\/index)\.js$/;

/**
 * @param {Session} session
 * @param {any} environment
 * @param {string} path
 * @param {(test: Test) => void} onStart
 */
function followCircus(session, environment, path, onStart) {
  /** @type {Map<object, Test>} */
  const tests = new Map();
  /** @param {any} entry */
  const groupsOf = (entry) => groupsAround(entry, (node) => node.parent);

  /** @param {any} block */
  function choose(block) {
    for (const entry of [...(Array.isArray(block.tests) ? block.tests : []), ...block.children]) {
      if (entry.children) choose(entry);
      if (entry.children || tests.has(entry)) continue;
      const titles = [...groupsOf(entry).slice(1), entry].map(({ name }) => name);
      const test = session.name(path, titles);
      tests.set(entry, test);
      if (!test.isWanted) entry.mode = 'skip';
      if (entry.concurrent && session.isAlone) {
        entry.concurrent = false;
        session.spoil('');
      }
    }
  }

  const own = environment.handleTestEvent;
  /** @type {(event: any, state: any) => unknown} */
  environment.handleTestEvent = (event, state) => {
    const test = tests.get(event.test);
    if (event.name === 'run_start') choose(state.rootDescribeBlock);
    else if (event.name === 'hook_start' && event.hook.type === 'beforeAll') session.setUp(event.hook.parent);
    else if (event.name === 'hook_start' && event.hook.type === 'afterAll') session.tearDown();
    else if (test?.isWanted && event.name === 'test_start') {
      session.start(test, groupsOf(event.test));
      onStart(test);
    } else if (test?.isWanted && (event.name === 'test_skip' || event.name === 'test_todo')) {
      session.end(test, 'skipped');
    } else if (test?.isWanted && event.name === 'test_done') {
      const { errors } = event.test;
      session.end(test, errors.length > 0 ? 'failed' : 'passed', describeError(errors[0]));
    }
    return own?.call(environment, event, state);
  };
}

/**
 * @param {Session} session
 * @param {any} jasmine Its environment, once the file has been loaded.
 * @param {string} path
 * @param {(test: Test) => void} onStart
 */
function followJasmine(session, jasmine, path, onStart) {
  /** @type {Map<string, { test: Test, groups: object[] }>} */
  const specs = new Map();
  /** @type {Map<string, object>} */
  const suites = new Map();

  /** @type {(groups: any[]) => void} */
  function choose(groups) {
    const suite = groups[groups.length - 1];
    const wantedBefore = specs.size;
    suites.set(suite.id, suite);
    for (const child of suite.children) {
      if (child.children) {
        choose([...groups, child]);
        continue;
      }
      const titles = [...groups.slice(1), child].map(({ description }) => description);
      const test = session.name(path, titles);
      if (test.isWanted) specs.set(child.id, { test, groups });
      else Object.assign(child, { disabled: true, markedPending: true });
    }
    // Old releases run the hooks of a group even if none of its tests is run.
    if (specs.size === wantedBefore) Object.assign(suite, { beforeAllFns: [], afterAllFns: [] });
  }

  choose([jasmine.topSuite()]);
  session.setUp(jasmine.topSuite());
  jasmine.addReporter({
    /** @param {any} result */
    suiteStarted({ id }) {
      const suite = suites.get(id);
      if (suite && [...specs.values()].some(({ groups }) => groups.includes(suite))) session.setUp(suite);
    },
    /** @param {any} result */
    specStarted({ id }) {
      const spec = specs.get(id);
      if (spec === undefined) return;
      session.start(spec.test, spec.groups);
      onStart(spec.test);
    },
    /** @param {any} result */
    specDone({ id, status, failedExpectations }) {
      const spec = specs.get(id);
      if (spec === undefined) return;
      const verdict = status === 'passed' || status === 'failed' ? status : 'skipped';
      session.end(spec.test, verdict, describeError(failedExpectations[0]));
      session.tearDown();
    },
  });
}

/**
 * Wraps the function with which jest runs one file.
 * @type {(session: Session, runFile: Function, isCircus: boolean) => Function}
 */
function watched(session, runFile, isCircus) {
  return async (/** @type {any[]} */ ...args) => {
    const at = args.findIndex((argument) => typeof argument === 'string');
    const [config, environment, runtime, path] = args.slice(at - 3);
    if (!session.needs(path)) throw new Error('This file is left out.');
    delete process.env[VARIABLE];
    delete environment.global.process.env[VARIABLE];
    session.open(config.displayName?.name ?? config.displayName);
    session.at(path);
    // Jest starts such tests ahead of their turn, and old releases do so while the file is loaded.
    if (/\b(test|it)\.concurrent\b/.test(readFileSync(path, 'utf8'))) session.spoil(session.CONCURRENT);
    /** @type {Test | undefined} */
    let current;
    /** @param {Test} test */
    const onStart = (test) => void (current = test);
    let isLoading = false;
    for (const key of ['requireModule', 'unstable_importModule'].filter((name) => name in runtime)) {
      replaceMethod(runtime, key, (load, receiver, modules) => {
        if (isLoading || modules[0] !== path || modules[1] !== undefined)
          return apply(load, receiver, modules);
        isLoading = true;
        for (const register of new Set([environment.global.test, environment.global.it])) {
          watchTables(register, (parameters) => current && (current.parameters = parameters));
        }
        const loaded = apply(load, receiver, modules);
        if (isCircus) return loaded;
        const follow = () => followJasmine(session, environment.global.jasmine.getEnv(), path, onStart);
        return key === 'requireModule' ? (follow(), loaded) : loaded.then(follow);
      });
    }
    if (isCircus) followCircus(session, environment, path, onStart);
    try {
      return await apply(runFile, undefined, args);
    } catch (error) {
      session.failedToLoad(path, describeError(error));
      throw error;
    } finally {
      session.close();
    }
  };
}

/** @param {Session} session */
module.exports = function followJest(session) {
  let [hasBegun, isBusy] = [false, false];
  whenLoaded(FRAMEWORK, (module) => {
    const [holder, key] =
      typeof module.exports === 'function' ? [module, 'exports'] : [module.exports, 'default'];
    const runFile = watched(session, holder[key], module.filename.includes('/jest-circus/'));
    const run = async (/** @type {unknown[]} */ ...args) => {
      [hasBegun, isBusy] = [true, true];
      return runFile(...args).finally(() => (isBusy = false));
    };
    module.exports = key === 'exports' ? run : { __esModule: true, default: run };
  });
  // Each run of a file has a context and modules of its own, so one jest can isolate many tests.
  whenLoaded(/\/jest-runner\/build\/index\.js$/, ({ exports }) => {
    replaceMethod((exports.default ?? exports).prototype, 'runTests', (run, runner, [all, ...rest]) => {
      const files = all.filter((/** @type {any} */ { path }) => session.needs(path));
      hasBegun ||= files.length === 0;
      const repeated = session.isAlone ? session.request.alone.flatMap(() => files) : files;
      return apply(run, runner, [repeated, ...rest]);
    });
  });
  process.on('exit', () => hasBegun && !isBusy && session.finish());
};
