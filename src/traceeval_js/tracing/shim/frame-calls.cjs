'use strict';
// Says which call each frame of the real stack is, and logs new calls. It runs in the private realm.
//
// A frame has no identity of its own. An ordinary one is known by its depth, a generator's by the generator
// that is being advanced, and a resumed async function's by the promise that it awaited.

/** @import { CallWriter, NodeFrame, Owner, Stack, Witness } from './types' */
/** @typedef {{ node: number, position: number }} Call */
/**
 * A call whose parameters or fields have called something, and whose body has not started.
 * @typedef {Call & { parent: number, first: string, hasStarted: boolean }} Early
 */

const { Int32Array, Map, Uint8Array, WeakMap } = globalThis;
const NO_CALL = -1;
const UNKNOWN = -2;

/**
 * @param {Witness} witness
 * @param {CallWriter} writer
 * @param {number[]} tracked
 */
module.exports = function createCalls(witness, writer, tracked) {
  const size = witness.plan.nodeCount + 1;
  const isTracked = new Uint8Array(size);
  for (const node of tracked) isTracked[node] = 1;
  /** The position of each tracked node's innermost call. */
  const latest = new Int32Array(size).fill(NO_CALL);
  /** How many early calls each node has. */
  const earlyCount = new Int32Array(size);

  /** @type {Map<number, Call>} The last call that started at each depth, in this job. */
  const atDepth = new Map();
  /** @type {Map<number, Early>} */
  const earlyAtDepth = new Map();
  /** @type {Map<number, Early[]>} By node, the generators that were made and have not started. */
  const unstarted = new Map();
  /** @type {WeakMap<object, Call>} For generators, and for promises that are awaited. */
  const callOfObject = new WeakMap();
  /** @type {Call[]} Of the generators that are being advanced. */
  const advancing = [];
  /** @type {Call | undefined} What this job has resumed. */
  let resumed;

  /** @type {(stack: Stack, frame: NodeFrame) => NodeFrame} Fields are initialized as part of a constructor. */
  function bodyFrame(stack, frame) {
    if (!frame.initializesFields) return frame;
    let found = stack.nearest(frame.index + 1);
    while (found && (found.initializesFields || found.owner.node !== frame.owner.node)) {
      found = stack.nearest(found.index + 1);
    }
    return found ?? frame;
  }

  /** @type {(frame: NodeFrame) => boolean} */
  const isBeforeBody = ({ owner, offset }) => offset <= (owner.body ?? -1);

  /** @type {(stack: Stack, frame: NodeFrame) => number} For a frame whose body has started. */
  function startedCall(stack, { owner, index }) {
    if (isTracked[owner.node]) return latest[owner.node];
    const call = owner.isGenerator
      ? advancing.findLast(({ node }) => node === owner.node)
      : atDepth.get(stack.size - index);
    if (call?.node === owner.node) return call.position;
    return resumed?.node === owner.node ? resumed.position : UNKNOWN;
  }

  /** @type {(stack: Stack, callee: NodeFrame) => number} The parent, if that has been logged. */
  function loggedParent(stack, callee) {
    const nearest = stack.nearest(callee.index + 1);
    if (nearest === undefined) return NO_CALL;
    const frame = bodyFrame(stack, nearest);
    return isBeforeBody(frame) ? (earlyCall(stack, frame)?.position ?? UNKNOWN) : startedCall(stack, frame);
  }

  /** @type {(stack: Stack, frame: NodeFrame) => Early | undefined} */
  function earlyCall(stack, frame) {
    const early = earlyAtDepth.get(stack.size - frame.index);
    const fits = early?.node === frame.owner.node && !early.hasStarted;
    return fits && early.parent === loggedParent(stack, frame) ? early : undefined;
  }

  /**
   * The parent of a new call. One whose body has not started is logged now, since a parent comes first.
   * @type {(stack: Stack, callee: NodeFrame, nearest: NodeFrame | undefined) => number}
   */
  function parentOf(stack, callee, nearest) {
    if (nearest === undefined) return NO_CALL;
    const frame = bodyFrame(stack, nearest);
    if (!isBeforeBody(frame)) return startedCall(stack, frame);
    const { node, isGenerator } = frame.owner;
    const first = `${nearest.offset} ${callee.owner.node}`;
    const known = earlyCall(stack, frame);
    // If the first call is made again, the earlier binding has thrown, or has made its generator.
    if (known && (known.first !== first || nearest.index > callee.index + 1)) return known.position;
    const parent = parentOf(stack, frame, stack.nearest(frame.index + 1));
    const early = { node, position: writer.append(node, NO_CALL), parent, first, hasStarted: false };
    earlyAtDepth.set(stack.size - frame.index, early);
    earlyCount[node]++;
    if (isGenerator && !unstarted.get(node)?.push(early)) unstarted.set(node, [early]);
    return early.position;
  }

  /** @type {(stack: Stack, frame: NodeFrame, caller: NodeFrame | undefined) => number} */
  function log(stack, frame, caller) {
    const { node, isGenerator } = frame.owner;
    const early = isGenerator ? unstarted.get(node)?.shift() : earlyCall(stack, frame);
    const parent = early && !isGenerator ? early.parent : parentOf(stack, frame, caller);
    if (parent === UNKNOWN) {
      witness.write('lost', 'the tracer could not tell which call of a function was running.');
      return writer.append(node, NO_CALL);
    }
    if (early) {
      early.hasStarted = true;
      earlyCount[node]--;
    }
    if (!early || early.position < parent) return writer.append(node, parent);
    writer.setParent(early.position, parent);
    return early.position;
  }

  /** @type {(stack: Stack, frame: NodeFrame, call: Call) => void} */
  function remember(stack, frame, call) {
    if (frame.owner.isGenerator) Object.assign(advancing[advancing.length - 1], call);
    else atDepth.set(stack.size - frame.index, call);
    latest[call.node] = call.position;
  }

  /** @type {(stack: Stack) => NodeFrame} */
  function starting(stack) {
    const frame = stack.nearest(0);
    if (frame === undefined) throw new Error('a body that starts is not on it');
    return frame;
  }

  return {
    latest,
    isTracked,
    earlyCount,

    /**
     * Logs the start of the body that called `entrance`, and witnesses its edge.
     * @param {Function} entrance
     * @returns {Owner | undefined} The caller.
     */
    begin(entrance) {
      const stack = witness.readStack(entrance);
      const frame = starting(stack);
      const caller = stack.nearest(frame.index + 1);
      if (caller) witness.addEdge(caller.owner.node, frame.owner.node);
      remember(stack, frame, { node: frame.owner.node, position: log(stack, frame, caller) });
      return caller?.owner;
    },

    /** @type {(entrance: Function, node: number) => void} */
    beginModule(entrance, node) {
      const stack = witness.readStack(entrance);
      remember(stack, starting(stack), { node, position: writer.append(node, NO_CALL) });
    },

    /** @type {(generator: object) => number} Returns what to pass to `advanced` afterwards. */
    advance(generator) {
      let call = callOfObject.get(generator);
      if (call === undefined) callOfObject.set(generator, (call = { node: 0, position: UNKNOWN }));
      return advancing.push(call) - 1;
    },

    /** @type {(depth: number) => void} */
    advanced(depth) {
      advancing.length = depth;
    },

    /**
     * Notes which call a new promise would resume, were it one that `await` has made.
     * @type {(promise: object, entrance: Function, isReturning: boolean) => void}
     */
    promised(promise, entrance, isReturning) {
      // An async generator awaits the value that it is told to return, without being on the stack.
      let call = isReturning ? advancing[advancing.length - 1] : resumed;
      const stack = witness.readStack(entrance);
      const frame = isReturning ? undefined : stack.nearest(0);
      if (frame) {
        if (!frame.owner.isAsync || isBeforeBody(frame)) return;
        call = { node: frame.owner.node, position: startedCall(stack, frame) };
      }
      if (call) callOfObject.set(promise, call);
    },

    /** @type {(promise: object) => void} A job starts, with nothing on the stack. */
    settle(promise) {
      resumed = callOfObject.get(promise);
      atDepth.clear();
    },
  };
};
