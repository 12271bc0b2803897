'use strict';
// Writes the call log, in the files that the core's `read_call_log` reads. It runs in the private realm.

/** @import { LogHost } from './types' */

const { Int32Array, Math } = globalThis;
const CALLS_IN_A_FILE = 1 << 17;
const CALL_BYTES = 8;

/**
 * @param {LogHost} host
 * @param {number} most
 */
module.exports = function createWriter(host, most) {
  const cells = new Int32Array(2 * CALLS_IN_A_FILE);
  /** The position of the first call in `cells`. */
  let start = 0;
  let length = 0;
  /** How many of the calls in `cells` are in `calls.last` too. */
  let written = 0;
  let isEnding = false;

  function flush() {
    const rows = length - start;
    host.save('last', cells.subarray(2 * written, 2 * rows), CALL_BYTES * (written + 1));
    host.save('last', Int32Array.of(length, 0), 0);
    written = rows;
  }

  return {
    /** @type {(node: number, parent: number) => number} Returns the call's position. */
    append(node, parent) {
      if (length - start === CALLS_IN_A_FILE) {
        host.save(`${start / CALLS_IN_A_FILE}`, cells, 0);
        start = length;
        written = 0;
      }
      cells[2 * (length - start)] = node;
      cells[2 * (length - start) + 1] = parent;
      length++;
      if (isEnding || length > most) flush();
      if (length > most) host.exit();
      return length - 1;
    },

    /** @type {(position: number, parent: number) => void} */
    setParent(position, parent) {
      const row = position % CALLS_IN_A_FILE;
      if (position < start) {
        host.save(`${Math.floor(position / CALLS_IN_A_FILE)}`, Int32Array.of(parent), CALL_BYTES * row + 4);
        return;
      }
      cells[2 * row + 1] = parent;
      written = Math.min(written, row);
      if (isEnding) flush();
    },

    /** Called when the process is about to end. Each later call is written at once. */
    finish() {
      isEnding = true;
      flush();
    },
  };
};
