'use strict';
// Hands Node's loaders the text with our insertions. The files on disk stay as they are.

/** @import { Witness } from './types' */

const fs = require('node:fs');
const Module = require('node:module');
const { replaceMethod } = require('./host.cjs');

const { apply } = Reflect;

/**
 * @param {Witness} witness
 * @param {{ current: number }} probe
 */
function hookLoaders(witness, probe) {
  const decode = TextDecoder.prototype.decode.bind(new TextDecoder());

  /** @type {<T extends string | NodeJS.ArrayBufferView | ArrayBuffer>(at: string, source: T) => T | string} */
  const probed = (location, source) => {
    const file = witness.fileAt(location);
    return file && witness.expects(file, typeof source === 'string' ? source : decode(source))
      ? file.text
      : source;
  };

  replaceMethod(Module.prototype, '_compile', (compile, receiver, args) => {
    const importer = probe.current;
    if (typeof args[0] === 'string' && typeof args[1] === 'string') args[0] = probed(args[1], args[0]);
    probe.current = 0;
    try {
      return apply(compile, receiver, args);
    } finally {
      probe.current = importer;
    }
  });
  if (!witness.plan.mayImport) return;

  if (typeof Module.registerHooks === 'function') {
    Module.registerHooks({
      load(url, context, next) {
        const loaded = next(url, context);
        if (loaded.format === 'module' && loaded.source) loaded.source = probed(url, loaded.source);
        return loaded;
      },
    });
    return;
  }
  // Before Node 22.15, hooks need a thread of their own, which would double the time of a small program.
  replaceMethod(fs, 'readFileSync', (read, receiver, args, self) => {
    const content = apply(read, receiver, args);
    return witness.isCalledByModuleLoader(self) ? probed(args[0].href, content) : content;
  });
  replaceMethod(fs.promises, 'readFile', (read, receiver, args, self) => {
    const reading = apply(read, receiver, args);
    return witness.isCalledByModuleLoader(self)
      ? (async () => probed(args[0].href, await reading))()
      : reading;
  });
  if (typeof Module.register === 'function') {
    replaceMethod(Module, 'register', (register, receiver, args) => {
      witness.write(
        'lost',
        'it registers module hooks, which hide modules from the probe before Node 22.15.',
      );
      return apply(register, receiver, args);
    });
  }
}

module.exports = { hookLoaders };
