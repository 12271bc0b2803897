function greet(name: string): string {
  return greet.prefix() + name;
}

namespace greet {
  export function prefix(): string {
    return 'hello ';
  }
  [1].forEach(() => prefix());
}

enum Colour {
  Red,
}

namespace Colour {
  export const parse = (name: string) => Colour[name as 'Red'];
}

namespace greet {
  [1].forEach(() => Colour.parse('Red'));
}

console.log(greet('you'));
