// What Python writes for the shim: the plan in copies.py, and the request in suite.py.

export interface Plan {
  /** The name of the global through which inserted code reaches the probe. */
  handle: string;
  /** Each definition has a number of its own, from 1, even if it shares a node with another. */
  nodeCount: number;
  /** By number: the position of its node in the report's list. */
  positions: number[];
  /** By number: whether its code is sure to hand the probe's register back. */
  keepsRegister: boolean[];
  files: SourceFile[];
}

export interface SourceFile {
  path: string;
  node: number;
  isLibrary: boolean;
  hasCode: boolean;
  /** Only for the second witness: each function's number, start, body's start and end, in UTF-16 units. */
  functions?: [number, number, number, number][];
}

export interface Request {
  runner: 'jest' | 'vitest' | 'mocha' | 'script' | 'command';
  engine: 'probe' | 'v8-counts';
  /** The private copy, and a copy without probes. Both have a final slash. */
  root: string;
  originals: string;
  plan: string;
  events: string;
  /** An empty folder, through which a runner's processes share out the tests of `alone`. */
  claims: string;
  /** For how many calls the probe is to read the real stack, whatever its register says. */
  checkedCalls: number;
  pattern: string | null;
  done: string[];
  alone: string[];
  /** The one test file to run, if there is only one. */
  file: string | null;
  /** Files of the code that register no tests. */
  helpers: string[];
}

/** What was seen in a stretch of time. An edge is `caller * (nodeCount + 1) + callee`. */
export interface Evidence {
  edges: Set<number>;
  entered: Set<number>;
  reads: Set<string>;
  influences: Set<string>;
  /** Why calls may have been missed. */
  lost: Set<string>;
  /** Built files that have been loaded. */
  built: Set<string>;
}

export interface Engine {
  /** Called before the first test's set-up. */
  prepare(): void;
  /** What was seen since the last call. */
  take(): Partial<Evidence>;
}

export type Verdict = 'passed' | 'failed' | 'skipped';

export interface Test {
  id: string;
  file: string;
  isWanted: boolean;
  parameters: string;
  isReported: boolean;
  isStarted: boolean;
  verdict: Verdict;
  detail: string;
  seen: Evidence;
}

export type Session = ReturnType<typeof import('./session.cjs')>;
export type Frames = ReturnType<typeof import('./frames.cjs')>;
