// The `runner` that vitest's workers are told to use. It is copied to where it can import the project's vitest.

import * as vitest from 'vitest';

const older = 'vitest/runners';
const Base = vitest.TestRunner ?? (await import(/* @vite-ignore */ older)).VitestTestRunner;

export default process[Symbol.for('traceeval')](Base, vitest);
