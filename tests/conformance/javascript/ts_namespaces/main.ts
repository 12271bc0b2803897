namespace Geometry {
  const unit = scale(1);

  function scale(by: number): number {
    return by * 10;
  }

  export function perimeter(side: number): number {
    return Lines.sum([side, side].map((one) => scale(one))) + unit;
  }

  export namespace Lines {
    export const sum = (parts: number[]) => parts.reduce((a, b) => a + b);
  }
}

namespace Outer.Inner {
  export class Box {
    open(): number {
      return Geometry.perimeter(2);
    }
  }
}

import Box = Outer.Inner.Box;
console.log(new Box().open());
