'use strict';
// The run-time half of the probe engine; probe.py inserts the calls.

const { replaceMethod, start } = require('./host.cjs');
const { hookLoaders } = require('./loaders.cjs');
const { createProbe } = require('./register.cjs');

const { apply } = Reflect;

start((witness, root) => {
  const { probe, written } = createProbe(witness);
  hookLoaders(witness, probe);
  const shim = Object.assign(probe, { written, calls: 0 });
  if (witness.plan.countsCalls) {
    replaceMethod(process, 'emit', (emit, receiver, args) => {
      try {
        return apply(emit, receiver, args);
      } finally {
        if (args[0] === 'exit') witness.write('calls', shim.calls);
      }
    });
  }
  if (witness.plan.log) Object.assign(shim, require('./logging.cjs').withRegister(witness, root, shim));
  return shim;
});
