'use strict';
// Sets the program's clock for the gate, and notes whether it consults the clock or random numbers.

/** @import { Witness } from './types' */

const { apply, construct } = Reflect;
const LONGEST_DELAY = 2 ** 31 - 1;

/**
 * @param {Witness} witness
 * @param {number | undefined} start The time at which the program is to start, if not now.
 * @param {number | undefined} oversleep What the clock gains whenever a timeout is due.
 * @param {typeof import('./host.cjs').replaceMethod} replaceMethod
 * @returns {[Function, Function]} What now stands for `Date`, and the real one.
 */
module.exports = function setConditions(witness, start, oversleep, replaceMethod) {
  const [RealDate, realNow] = [Date, Date.now];
  const toText = Date.prototype.toString;
  let shift = start === undefined ? 0 : start - realNow();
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
  if (oversleep) {
    const wakeLate = () => (shift += oversleep);
    // Timeouts of one length fire in order, so the program's own callback needs no wrapper.
    replaceMethod(globalThis, 'setTimeout', (setTimeout, receiver, args) => {
      const delay = args[1];
      if (typeof delay === 'number' && delay > 0 && delay <= LONGEST_DELAY)
        setTimeout(wakeLate, delay).unref();
      return apply(setTimeout, receiver, args);
    });
  }
  return [shifted, RealDate];
};
