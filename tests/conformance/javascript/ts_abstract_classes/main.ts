abstract class Animal {
  abstract readonly legs: number;
  protected abstract sound(): string;
  abstract get name(): string;

  speak(this: Animal): string {
    return `${this.name}: ${this.sound()}`;
  }
}

class Dog extends Animal {
  readonly legs = 4;

  protected override sound(): string {
    return 'woof';
  }

  get name(): string {
    return 'dog';
  }

  fetch?(): void;
  sit(): void {}
}

console.log(new Dog().speak());
