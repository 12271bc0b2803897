(Symbol as { dispose: symbol }).dispose ??= Symbol('dispose');

class Lock {
  [Symbol.dispose](): void {
    release();
  }
}

const release = (): void => console.log('released');
const work = (): void => console.log('working');

function guarded(): void {
  using lock = new Lock();
  work();
}

guarded();
