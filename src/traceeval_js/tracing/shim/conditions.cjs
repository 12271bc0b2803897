'use strict';
// Sets the program's clock for the gate, and notes whether it consults the clock or random numbers.

/** @import { Witness } from './types' */

const { apply, construct } = Reflect;

/**
 * @param {Witness} witness
 * @param {number | undefined} start The time at which the program is to start, if not now.
 * @param {typeof import('./host.cjs').replaceMethod} replaceMethod
 * @returns {[Function, Function]} What now stands for `Date`, and the real one.
 */
module.exports = function setConditions(witness, start, replaceMethod) {
  const [RealDate, realNow] = [Date, Date.now];
  const toText = Date.prototype.toString;
  const shift = start === undefined ? 0 : start - realNow();
  const consulted = { clock: false, random: false };

  /** @param {keyof typeof consulted} what */
  function note(what) {
    if (!consulted[what]) witness.write(what);
    consulted[what] = true;
  }

  function now() {
    note('clock');
    return realNow() + shift;
  }

  /** @type {DateConstructor} */
  const shifted = new Proxy(RealDate, {
    apply: () => apply(toText, new RealDate(now()), []),
    construct: (_, args, target) =>
      construct(RealDate, args.length > 0 ? args : [now()], target === shifted ? RealDate : target),
  });
  replaceMethod(RealDate, 'now', now);
  globalThis.Date = RealDate.prototype.constructor = shifted;
  replaceMethod(Math, 'random', (random) => {
    note('random');
    return random();
  });
  return [shifted, RealDate];
};
