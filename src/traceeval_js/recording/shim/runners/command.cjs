'use strict';
// Follows a runner that is not known, which is given one test file. Every process and worker that it starts
// tells what it sees as soon as it does, since the runner may end them without warning.

/** @import { Engine, Request } from '../types' */

/** @type {(engine: Engine, request: Request, tell: (kind: string, value: unknown) => void) => void} */
module.exports = function followCommand(engine, request, tell) {
  engine.prepare();
  process.on('exit', () => {
    const seen = engine.take();
    if (request.engine === 'probe') return;
    for (const [kind, values] of Object.entries(seen)) for (const value of values) tell(kind, value);
  });
};
