'use strict';
// Node loads this first in each process of a test runner. It starts an engine, and adapts to the runner.

/** @import { Engine, Plan, Request, Session } from './types' */

const fs = require('node:fs');
const vm = require('node:vm');
const { isMainThread } = require('node:worker_threads');
const { VARIABLE } = require('./runners/common.cjs');

const { closeSync, openSync, readFileSync, writeSync } = fs;
const { stringify } = JSON;

/** @param {Request} request */
function start(request) {
  const parsingContext = vm.createContext();
  /** @param {string} name */
  const inOwnContext = (name) => {
    const [filename, loaded] = [`${__dirname}/${name}`, { exports: /** @type {any} */ (null) }];
    vm.compileFunction(readFileSync(filename, 'utf8'), ['module'], { filename, parsingContext })(loaded);
    return loaded.exports;
  };
  /** @type {Plan} */
  const plan = vm.runInContext('JSON.parse', parsingContext)(readFileSync(request.plan, 'utf8'));
  const events = openSync(request.events, 'a');
  /** @param {string} line */
  const append = (line) => void writeSync(events, line);
  /** @type {(kind: string, value: unknown) => void} */
  const tell = (kind, value) => append(stringify([kind, value]) + '\n');
  const isCommand = request.runner === 'command';

  /** @type {Engine} */
  let engine;
  if (request.engine === 'probe') {
    const frames = inOwnContext('frames.cjs')(plan, request, isCommand ? tell : undefined);
    require('./probing.cjs')(frames, request);
    require('./influences.cjs')(frames, request);
    engine = frames;
  } else {
    engine = require('./counts.cjs')(plan, request);
  }
  if (isCommand) return require('./runners/command.cjs')(engine, request, tell);

  /** @param {number} position */
  function claim(position) {
    try {
      closeSync(openSync(`${request.claims}/${position}`, 'wx'));
      return true;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code === 'EEXIST') return false;
      throw error;
    }
  }
  /** @type {Session} */
  const session = inOwnContext('session.cjs')(plan, request, engine, { append, claim });
  require(`./runners/${request.runner}.cjs`)(session);
}

const path = process.env[VARIABLE];
if (path !== undefined) {
  /** @type {Request} */
  const request = JSON.parse(readFileSync(path, 'utf8'));
  // Vitest runs tests only in its workers, and an unknown runner may do so anywhere.
  const runsTests = request.runner === 'vitest' ? 'VITEST' in process.env : isMainThread;
  if (runsTests || request.runner === 'command') start(request);
}
