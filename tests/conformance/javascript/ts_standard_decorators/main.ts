function logged(method: Function, context: ClassMethodDecoratorContext) {
  return function wrapper(this: unknown, ...given: unknown[]) {
    return method.apply(this, given);
  };
}

function doubled(_: undefined, context: ClassFieldDecoratorContext) {
  return (initial: number) => initial * 2;
}

function named(name: string) {
  return (target: Function, context: ClassDecoratorContext) => {
    context.addInitializer(() => console.log(name));
  };
}

@named('counter')
class Counter {
  @doubled step = 1;
  accessor total = 0;

  constructor() {}

  @logged
  add(): number {
    return (this.total += this.#size());
  }

  @logged
  #size(): number {
    return this.step;
  }
}

console.log(new Counter().add());
