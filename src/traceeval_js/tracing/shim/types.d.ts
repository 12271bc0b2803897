// What plan.py writes. Offsets count UTF-16 units, and nodes are numbered from 1.

export interface Plan {
  /** The name of the global through which inserted code and breakpoints reach the shim. */
  handle: string;
  nodeCount: number;
  files: SourceFile[];
  mayImport: boolean;
  maySpawn: boolean;
  countsCalls: boolean;
  /** Only in a run that logs its calls. */
  log: LogPlan | null;
}

export interface LogPlan {
  /** The program is ended at its first call past this many. */
  most: number;
  /** The nodes whose inserted code keeps `latest` at the innermost of their calls. */
  tracked: number[];
}

/** What a stack frame stands for. */
export interface Owner {
  node: number;
  /** Whether its code is sure to hand the probe's register back. */
  keepsRegister: boolean;
  /** The rest is given only in a run that logs its calls. Code up to this offset runs before the body. */
  body?: number;
  isAsync?: boolean;
  isGenerator?: boolean;
}

/** A real stack, innermost frame first. */
export interface Stack {
  size: number;
  /** The first frame from this index on that belongs to a node. */
  nearest(from: number): NodeFrame | undefined;
}

export interface NodeFrame {
  owner: Owner;
  index: number;
  /** Where in its file it stands. */
  offset: number;
  initializesFields: boolean;
}

/** What the writer of the call log may use of the program's realm. */
export interface LogHost {
  /** Writes cells into the file `calls.NAME`, at an offset in bytes. */
  save(name: string, cells: Int32Array, offset: number): void;
  exit(): void;
}

export type CallWriter = ReturnType<typeof import('./call-writer.cjs')>;

export interface SourceFile extends Owner {
  path: string;
  /** What V8 is to compile. */
  text: string;
  /** Sorted by their start. */
  regions: Region[];
  breakpoints?: Breakpoint[];
}

/** A function, or a class, whose `node` is its declared constructor or else 0. */
export interface Region extends Owner {
  start: number;
  end: number;
  isClass: boolean;
}

export interface Breakpoint {
  offset: number;
  node: number;
  functionStart: number;
  needsPause: boolean;
  passedOnResuming: boolean;
}

/** What the private realm may use of the program's. */
export interface Host {
  planText: string;
  /** The program's folder, with a final slash. */
  folder: string;
  shimFolder: string;
  append(record: string): void;
}

export type Witness = ReturnType<typeof import('./realm.cjs')>;

/** What the probe needs of a witness. A recording has one of its own. */
export interface Observer
  extends Pick<Witness, 'findCaller' | 'hasEdge' | 'addEdge' | 'write' | 'afterThisJob'> {
  plan: { nodeCount: number; files: { node: number; path: string }[] };
}
