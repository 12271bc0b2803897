'use strict';
// Notices what a test rests on besides code: data files, other processes and random data.

/** @import { Frames, Request } from './types' */

const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { resolve } = require('node:path');
const { fileURLToPath } = require('node:url');
const { replaceMethod } = require('../../tracing/shim/host.cjs');

const { apply } = Reflect;
const FIXTURE = /(^|\/)(__)?fixtures?(__)?\//;
const CONFIGURATION = /(^|\/)(package|[tj]sconfig[^/]*|\.[^/]*|[^/]*\.config)\.json$/;

/**
 * A test that reads a file of the project's code as data is given it without the probe.
 * @param {Frames} frames
 * @param {Request} request
 */
function watchFiles(frames, request) {
  const code = new Map(frames.plan.files.map((file) => [file.path, file]));
  let isReading = false;

  /** @type {(given: unknown, above: Function) => unknown} The file to read in its place. */
  function substitute(given, above) {
    const isUrl = /** @type {URL | undefined} */ (given)?.protocol === 'file:';
    if (typeof given !== 'string' && !isUrl) return given;
    const whole = isUrl ? fileURLToPath(String(given)) : resolve(String(given));
    if (!whole.startsWith(request.root) || whole.includes('/node_modules/')) return given;
    const path = whole.slice(request.root.length);
    const { node, isLoading } = frames.walk(above);
    const file = code.get(path);
    if (file === undefined) {
      const isData = isLoading
        ? path.endsWith('.json') && !CONFIGURATION.test(path)
        : !path.endsWith('.snap');
      if (isData) frames.read(path, node);
      return given;
    }
    if (isLoading || (node === 0 && !(FIXTURE.test(path) && request.runner !== 'command'))) return given;
    frames.read(path, node);
    if (file.isLibrary) frames.note('influences', 'generated code');
    return request.originals + path;
  }

  /** @type {[object, string[]][]} */
  const readers = [
    [fs, ['readFileSync', 'readFile', 'createReadStream', 'openSync', 'open']],
    [fs.promises, ['readFile', 'open']],
  ];
  for (const [holder, keys] of readers) {
    for (const key of keys) {
      replaceMethod(holder, key, (read, receiver, args, self) => {
        const mayWrite = key.startsWith('open') && typeof args[1] !== 'function' && (args[1] || 'r') !== 'r';
        if (isReading || mayWrite || args.length === 0) return apply(read, receiver, args);
        args[0] = substitute(args[0], self);
        isReading = true;
        try {
          return apply(read, receiver, args);
        } finally {
          isReading = false;
        }
      });
    }
  }
}

/** @type {(frames: Frames, request: Request) => void} */
module.exports = function watchInfluences(frames, request) {
  watchFiles(frames, request);
  /** @type {(influence: string, holder: object, keys: string[]) => void} */
  const watch = (influence, holder, keys) => {
    for (const key of keys) {
      replaceMethod(holder, key, (original, receiver, args, self) => {
        frames.notice(influence, self);
        return apply(original, receiver, args);
      });
    }
  };
  const crypto = require('node:crypto');
  watch('random data', crypto, ['randomBytes', 'randomFill', 'randomFillSync', 'randomInt', 'randomUUID']);
  watch('random data', Object.getPrototypeOf(crypto.webcrypto), ['getRandomValues', 'randomUUID']);
  if (request.alone.length > 0) {
    const processes = require('node:child_process');
    watch('subprocess', processes, ['spawnSync', 'execSync', 'execFileSync']);
    watch('subprocess', processes.ChildProcess.prototype, ['spawn']);
    require('node:diagnostics_channel').subscribe('worker_threads', function onWorker() {
      frames.notice('subprocess', onWorker);
    });
  }
  syncBuiltinESMExports();
};
