function cached(target: object, key: string, descriptor: PropertyDescriptor) {
  const compute = descriptor.value;
  let known: unknown;
  descriptor.value = function () {
    return (known ??= compute.call(this));
  };
}

const inject = (find: () => string) => (target: object, key: unknown, place: number) => void find();
const sealed = (target: Function) => void Object.seal(target);

function define() {
  @sealed
  class Service {
    constructor(@inject(() => 'db') private name: string) {}

    @cached
    load(): string {
      return this.name;
    }
  }
  return Service;
}

console.log(new (define())('db').load());
