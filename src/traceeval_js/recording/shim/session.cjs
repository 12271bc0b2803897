'use strict';
// Decides which tests run, gives each what was seen while it ran, and writes the report.
// The files in runners/ tell it what their runner is doing. It runs in a context of its own.

/** @import { Engine, Evidence, Plan, Request, Test, Verdict } from './types' */

const { JSON, Map, Math, Object, RegExp, Set, WeakMap } = globalThis;
const NOT_LOADED = 'its file could not be loaded';
const CONCURRENT = 'It runs at the same time as another test; --isolate gives its graph.';

/** @returns {Evidence} */
const nothing = () => ({
  edges: new Set(),
  entered: new Set(),
  reads: new Set(),
  influences: new Set(),
  lost: new Set(),
  built: new Set(),
});

/** @type {(whole: any, part: Partial<Evidence>) => void} */
function include(whole, part) {
  for (const [kind, values] of Object.entries(part)) for (const value of values) whole[kind].add(value);
}

/**
 * @param {Plan} plan
 * @param {Request} request
 * @param {Engine} engine
 * @param {{ append(line: string): void, claim(position: number): boolean }} host
 */
module.exports = function createSession(plan, request, engine, host) {
  const stride = plan.nodeCount + 1;
  const done = new Set(request.done);
  const pattern = request.pattern === null ? undefined : new RegExp(request.pattern);
  const files = new Map(plan.files.map((file) => [file.node, file]));
  const isAlone = request.alone.length > 0;
  /** @type {Map<string, number>} How often each name has been given. */
  const names = new Map();
  /** @type {WeakMap<object, Evidence>} What the `before` hooks of each group of tests did. */
  const setUps = new WeakMap();
  /** @type {Set<Test>} */
  const running = new Set();
  let loading = nothing();
  /** @type {Evidence | undefined} Who is given what happens now. */
  let owner = loading;
  /** @type {Test | undefined} The test that has ended, and is reported once its tear-down is over. */
  let last;
  /** @type {string | undefined} The test that is to run alone. */
  let chosen;
  let project = '';
  let spoiled = '';

  /** @param {object} event */
  const write = (event) => host.append(JSON.stringify(event) + '\n');
  /** @param {string} text */
  const scrubbed = (text) => text.replaceAll(`file://${request.root}`, '').replaceAll(request.root, '');
  /** @param {string} path */
  const prefixOf = (path) => `${scrubbed(path)}::${project && `[${project}] `}`;
  /** @param {Set<number>} edges */
  const pairs = (edges) =>
    [...edges].map((edge) => [plan.positions[Math.floor(edge / stride)], plan.positions[edge % stride]]);
  /** @type {(reads: Set<string>) => [string, number][]} */
  const parsed = (reads) => [...reads].map((read) => JSON.parse(read));
  /** @param {number} node A module's functions have the numbers that follow its own. */
  const fileOf = (node) => {
    while (node > 0 && !files.has(node)) node--;
    return files.get(node);
  };

  /** @param {Evidence | undefined} next */
  function handOver(next) {
    if (next !== loading) engine.prepare();
    const seen = engine.take();
    if (owner !== undefined) include(owner, seen);
    owner = next;
  }

  /** @param {Evidence} seen */
  function whyUntraced({ lost, built, edges, entered }) {
    if (spoiled || lost.size > 0) return spoiled || [...lost][0];
    if (built.size === 0) return '';
    const started = [...entered, ...[...edges].map((edge) => edge % stride)];
    if (started.some((node) => fileOf(node)?.isLibrary)) return '';
    return `It tests built output, ${[...built][0]}, that the project's build script does not make from the source.`;
  }

  /** @param {Test} test */
  function report(test) {
    const { seen } = test;
    const trouble = test.verdict === 'skipped' || !test.isStarted ? '' : whyUntraced(seen);
    const isUntraced = trouble !== '' && test.verdict === 'passed';
    test.isReported = true;
    write({
      event: 'end',
      test: test.id,
      file: test.file,
      verdict: isUntraced ? 'untraced' : test.verdict,
      edges: request.engine !== 'probe' ? null : trouble ? [] : pairs(seen.edges),
      entered: trouble ? [] : [...seen.entered].map((node) => plan.positions[node]),
      parameters: scrubbed(test.parameters),
      reads: parsed(seen.reads).map(([path]) => path),
      influences: [...seen.influences],
      detail: scrubbed(isUntraced ? trouble : test.detail),
    });
  }

  function reportLast() {
    if (last !== undefined) report(last);
    last = undefined;
  }

  function reportLoading() {
    if (loading.edges.size + loading.reads.size === 0) return;
    const reads = parsed(loading.reads).flatMap(([path, by]) => (by ? [[path, fileOf(by)?.path]] : []));
    write({ event: 'loaded', edges: pairs(loading.edges), reads });
  }

  /** @type {(id: string, file: string) => Test} */
  const testOf = (id, file) => ({
    id,
    file,
    isWanted: isAlone ? id === chosen : !done.has(id) && (pattern?.test(id) ?? true),
    parameters: '',
    isReported: false,
    isStarted: false,
    verdict: 'failed',
    detail: '',
    seen: nothing(),
  });

  const session = {
    request,
    isAlone,
    CONCURRENT,

    /** @param {string} path Whether a test file may hold a test that is wanted. */
    needs: (path) => (isAlone ? scrubbed(path) === request.file : !done.has(scrubbed(path))),

    /**
     * Begins a run of one or more files, in which no earlier test has left anything behind.
     * @param {string} [name] Of the runner's project, where one file may run under several.
     */
    open(name = '') {
      handOver((loading = nothing()));
      [project, spoiled] = [name, ''];
      names.clear();
      const prefix = prefixOf(request.file ?? '');
      chosen = request.alone.find(
        (id, at) => (id === request.file || id.startsWith(prefix)) && host.claim(at),
      );
      if (chosen === request.file) engine.prepare();
    },

    /** @param {string} path The file to blame if the runner hangs or dies outside any test. */
    at: (path) => write({ event: 'loading', file: scrubbed(path) }),

    /** @type {(path: string, detail: string) => void} */
    failedToLoad: (path, detail) =>
      write({ event: 'problem', reason: NOT_LOADED, file: scrubbed(path), detail: scrubbed(detail) }),

    /** @param {string} reason Why no test has a graph until the next `open`. */
    spoil: (reason) => void (spoiled = reason),

    /** @type {(path: string, titles: string[]) => Test} Tests are to be named in their order, wanted or not. */
    name(path, titles) {
      const name = prefixOf(path) + scrubbed(titles.join(' > ')).replace(/\r?\n/g, '\\n');
      let [id, count] = [name, names.get(name) ?? 0];
      while (names.has(id)) id = `${name} #${++count}`;
      names.set(id, 1).set(name, count || 1);
      const test = testOf(id, scrubbed(path));
      if (id !== name) test.parameters = `Of the tests with this name in the file, it is number ${count}.`;
      return test;
    },

    /** @param {object} group Its `before` hooks begin. What they do counts for each of its tests. */
    setUp(group) {
      if (!setUps.has(group)) setUps.set(group, nothing());
      handOver(setUps.get(group));
      for (const test of running) test.seen.lost.add(CONCURRENT);
      reportLast();
    },

    /** The runner goes on loading, after a hook that it ran at once. The code beneath that is not its caller. */
    resumeLoading() {
      const { edges, entered } = owner ?? nothing();
      const earlier = edges.size;
      handOver(loading);
      const added = [...edges].slice(earlier);
      for (const edge of added) {
        if (Math.floor(edge / stride) !== Math.floor(added[0] / stride)) continue;
        edges.delete(edge);
        entered.add(edge % stride);
      }
    },

    /** @type {(test: Test, groups: object[]) => void} Its own set-up begins. */
    start(test, groups) {
      handOver(test.seen);
      reportLast();
      if (test.isStarted) test.seen.lost.add('The runner tried it more than once.');
      test.isStarted = true;
      for (const group of groups) include(test.seen, setUps.get(group) ?? {});
      running.add(test);
      if (running.size > 1) for (const each of running) each.seen.lost.add(CONCURRENT);
      write({ event: 'start', test: test.id, file: test.file });
    },

    /** @type {(test: Test, verdict: Verdict, detail?: string) => void} It need not have started. */
    end(test, verdict, detail = '') {
      Object.assign(test, { verdict, detail });
      if (!running.delete(test)) return report(test);
      handOver(undefined);
      reportLast();
      last = test;
    },

    /** The `after` hooks of a group begin. What they do counts for the test that ran last. */
    tearDown: () => handOver(running.size > 0 ? owner : last?.seen),

    /** @param {string} path A script that registered no test is one itself, if it called anything. */
    endAsOneTest(path) {
      const test = testOf(scrubbed(path), scrubbed(path));
      handOver(undefined);
      Object.assign(test, { seen: loading, verdict: 'passed', isStarted: true });
      if (test.isWanted && (isAlone || loading.edges.size + loading.built.size > 0)) report(test);
      loading = nothing();
    },

    /** Ends what `open` began. */
    close() {
      handOver(undefined);
      reportLast();
      reportLoading();
      write({ event: 'loading', file: null });
    },

    /** Whether a test is between the start of its set-up and the end of its tear-down. */
    isTesting: () => running.size > 0,

    /** The runner has run all that it was going to. */
    finish: () => write({ event: 'done' }),
  };
  return session;
};
