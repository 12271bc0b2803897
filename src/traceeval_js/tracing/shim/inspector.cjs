'use strict';
// The second engine. The source runs unmodified, with a breakpoint at the start of each body whose
// condition reads the real stack and answers false, so nothing ever pauses.

/** @import { SourceFile, Witness } from './types' */
/** @import { Debugger } from 'node:inspector' */

const { Session } = require('node:inspector');
const { replaceMethod, start } = require('./host.cjs');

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

/** @param {Witness} witness */
function watchScripts(witness) {
  const session = new Session();
  const post = session.post.bind(session);

  /** @type {(file: SourceFile, script: Debugger.ScriptParsedEventDataType) => void} */
  function setBreakpoints(file, { scriptId, length }) {
    if (length === file.text.length + 1) witness.noteByteOrderMark(file);
    post('Debugger.getScriptSource', { scriptId }, (_, answer) => witness.expects(file, answer.scriptSource));
    file.breakpoints?.forEach(({ offset, node, passedOnResuming }) => {
      const location = { scriptId, ...witness.locate(file, offset) };
      const condition = `${witness.plan.handle}.${passedOnResuming ? 'pass' : 'enter'}(${node})`;
      post('Debugger.setBreakpoint', { location, condition }, (error) => {
        if (error) witness.write('lost', `${file.path}:${location.lineNumber + 1} takes no breakpoint.`);
      });
    });
  }

  // Not a listener, since the program may patch `EventEmitter`.
  session.emit = (/** @type {string | symbol} */ event, /** @type {any} */ message) => {
    const file = event === 'Debugger.scriptParsed' && witness.fileAt(message.params.url);
    if (file) setBreakpoints(file, message.params);
    if (event === 'Debugger.paused') post('Debugger.resume');
    return true;
  };
  session.connect();
  post('Debugger.enable');
  return session;
}

start((witness) => {
  const hasLoopingGenerator = witness.plan.files.some((file) =>
    file.breakpoints?.some(({ passedOnResuming }) => passedOnResuming),
  );
  const isStarting = hasLoopingGenerator ? watchGeneratorStarts() : () => true;

  /** @type {(node: number) => false} */
  function enter(node) {
    const caller = witness.findCaller(enter);
    if (caller !== undefined) witness.addEdge(caller.node, node);
    return false;
  }

  return {
    session: watchScripts(witness),
    enter,
    pass: (/** @type {number} */ node) => isStarting() && enter(node),
  };
});
