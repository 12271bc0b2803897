'use strict';
// The second engine. The source runs unmodified, with a breakpoint at the start of each body whose
// condition reads the real stack and answers false, so the program does not pause. A run that logs
// its calls has a plain call there instead; call_sites.py says why.

/** @import { Breakpoint, SourceFile, Witness } from './types' */
/** @import { Debugger } from 'node:inspector' */

const { Session } = require('node:inspector');
const { replaceMethod, stackFailure, start } = require('./host.cjs');

const { apply } = Reflect;

/**
 * A generator that begins with a loop passes its breakpoint again after each resumption. Only the
 * first `next` of a generator object starts a body.
 * @returns {() => boolean} Says, once, that a body is starting.
 */
function watchGeneratorStarts() {
  const advanced = new WeakSet();
  const [has, add] = [advanced.has.bind(advanced), advanced.add.bind(advanced)];
  let isStarting = false;
  for (const kind of [function* () {}, async function* () {}]) {
    for (const key of ['next', 'return', 'throw']) {
      replaceMethod(Object.getPrototypeOf(kind.prototype), key, (advance, generator, args) => {
        isStarting = typeof generator === 'object' && generator !== null && !has(generator);
        if (isStarting) add(generator);
        try {
          return apply(advance, generator, args);
        } finally {
          isStarting = false;
        }
      });
    }
  }
  return () => {
    const answer = isStarting;
    isStarting = false;
    return answer;
  };
}

/**
 * @param {Witness} witness
 * @param {(node: number) => void} enter
 */
function watchScripts(witness, enter) {
  const session = new Session();
  const post = session.post.bind(session);
  /** @type {Record<string, number>} The node of each breakpoint that pauses. */
  const pausing = Object.create(null);

  /** @type {(file: SourceFile, scriptId: string, breakpoint: Breakpoint, offset: number) => void} */
  function watch(file, scriptId, breakpoint, offset) {
    const location = { scriptId, ...witness.locate(file, offset) };
    const call = `${witness.plan.handle}.${breakpoint.passedOnResuming ? 'pass' : 'enter'}(${breakpoint.node})`;
    post(
      'Debugger.setBreakpoint',
      { location, condition: breakpoint.needsPause ? '' : call },
      (error, set) => {
        if (error)
          return witness.write('lost', `${file.path}:${location.lineNumber + 1} takes no breakpoint.`);
        if (breakpoint.needsPause) pausing[set.breakpointId] = breakpoint.node;
        // Where a statement has no code of its own, V8 slides on, even into an inner function.
        const end = witness.endOfInner(file, breakpoint.functionStart, set.actualLocation);
        if (end !== undefined) watch(file, scriptId, breakpoint, end > offset ? end : offset + 1);
      },
    );
  }

  /** @type {(file: SourceFile, script: Debugger.ScriptParsedEventDataType) => void} */
  function watchScript(file, { scriptId, length }) {
    if (length === file.text.length + 1) witness.noteByteOrderMark(file);
    post('Debugger.getScriptSource', { scriptId }, (_, answer) => witness.expects(file, answer.scriptSource));
    file.breakpoints?.forEach((breakpoint) => watch(file, scriptId, breakpoint, breakpoint.offset));
  }

  // Not a listener, since the program may patch `EventEmitter`.
  session.emit = (/** @type {string | symbol} */ event, /** @type {any} */ message = {}) => {
    const file = event === 'Debugger.scriptParsed' && witness.fileAt(message.params.url);
    if (file) watchScript(file, message.params);
    if (event === 'Debugger.paused') {
      const hit = message.params.hitBreakpoints ?? [];
      for (let index = 0; index < hit.length; index++) if (hit[index] in pausing) enter(pausing[hit[index]]);
      post('Debugger.resume');
    }
    return true;
  };
  session.connect();
  post('Debugger.enable');
  return session;
}

start((witness, root) => {
  if (witness.plan.log) return require('./logging.cjs').withoutRegister(witness, root);
  const hasLoopingGenerator = witness.plan.files.some((file) =>
    file.breakpoints?.some(({ passedOnResuming }) => passedOnResuming),
  );
  const isStarting = hasLoopingGenerator ? watchGeneratorStarts() : () => true;

  /** @type {(node: number) => false} */
  function enter(node) {
    try {
      // V8 drops a function that nothing refers to, and its breakpoint lands in other code.
      const caller = witness.findCaller(enter, node);
      if (caller !== undefined) witness.addEdge(caller.node, node);
    } catch (error) {
      // V8 would swallow it.
      stackFailure(witness, error);
    }
    return false;
  }

  return {
    session: watchScripts(witness, enter),
    enter,
    pass: (/** @type {number} */ node) => isStarting() && enter(node),
  };
});
