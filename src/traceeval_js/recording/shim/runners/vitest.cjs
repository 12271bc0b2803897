'use strict';
// Follows vitest in one of its workers. vitest-runner.mjs asks for the class that this makes.

/** @import { Session, Test } from '../types' */

const { VARIABLE, describeError, groupsAround, watchTables } = require('./common.cjs');

/** @type {(session: Session, Base: any, vitest: any) => unknown} */
function runnerClass(session, Base, vitest) {
  /** @type {Map<any, Test>} */
  const tests = new Map();
  /** @param {any} task */
  const groupsOf = (task) => groupsAround(task, (node) => node.suite ?? (node.file !== node && node.file));
  /** @type {Test | undefined} */
  let current;
  for (const register of new Set([vitest.test, vitest.it])) {
    watchTables(register, (parameters) => current && (current.parameters = parameters));
  }

  /** @type {(task: any, path: string) => boolean} Whether it holds a test that is to run. */
  function choose(task, path) {
    let isWanted;
    if (task.tasks) {
      isWanted = task.tasks.map((/** @type {any} */ inner) => choose(inner, path)).includes(true);
    } else {
      const titles = [...groupsOf(task), task].filter((node) => node.name && !node.filepath);
      const test = session.name(
        path,
        titles.map(({ name }) => name),
      );
      isWanted = test.isWanted;
      if (isWanted && /skip|todo/.test(task.mode)) session.end(test, 'skipped');
      else if (isWanted) tests.set(task, test);
    }
    if (!isWanted) task.mode = 'skip';
    return isWanted;
  }

  /** @param {any} task */
  function start(task) {
    current = task.mode === 'run' || task.mode === 'queued' ? tests.get(task) : undefined;
    if (current !== undefined) session.start(current, groupsOf(task));
  }

  /** @param {any} task */
  function end(task) {
    const test = tests.get(task);
    if (test === undefined) return;
    tests.delete(task);
    const failed = [task, ...groupsOf(task).reverse()].find(({ result }) => result?.errors?.length);
    const isBlocked = !test.isStarted && failed !== undefined;
    const state = isBlocked ? 'fail' : task.result?.state;
    if (task.result?.retryCount) test.seen.lost.add('The runner tried it more than once.');
    const verdict = state === 'pass' ? 'passed' : state === 'fail' ? 'failed' : 'skipped';
    session.end(test, verdict, verdict === 'failed' ? describeError(failed?.result.errors) : '');
    // Vitest does not say when `afterAll` hooks begin.
    session.tearDown();
  }

  /** @type {Record<string, (subject: any, runner: any) => void>} What to do before each of its methods. */
  const before = {
    onCollected(files) {
      for (const file of files) {
        if (file.result?.state === 'fail')
          session.failedToLoad(file.filepath, describeError(file.result.errors));
        choose(file, file.filepath);
      }
    },
    onBeforeRunSuite(suite) {
      if (suite.mode !== 'skip' && suite.mode !== 'todo') session.setUp(suite);
    },
    onBeforeCollect([path], { config }) {
      delete process.env[VARIABLE];
      session.open(config.name);
      session.at(path);
    },
    onBeforeRunTask: start,
    onBeforeRunTest: start,
    onAfterRunTask: end,
    onAfterRunTest: end,
    onAfterRunFiles: finish,
    onAfterRun: finish,
  };

  function finish() {
    [...tests.keys()].forEach(end);
    session.close();
  }

  class Runner extends Base {}
  for (const [key, note] of Object.entries(before)) {
    Runner.prototype[key] = function (/** @type {unknown[]} */ ...args) {
      note(args[0], this);
      return Base.prototype[key]?.apply(this, args);
    };
  }
  return Runner;
}

/** @param {Session} session */
module.exports = function followVitest(session) {
  // A worker that is used again keeps the dependencies that it has loaded, so it isolates only one test.
  const { open } = session;
  session.open = (name) => {
    open(name);
    session.request.alone.length = 0;
  };
  Object.defineProperty(process, Symbol.for('traceeval'), { value: runnerClass.bind(null, session) });
};
