import type { Sized } from './shapes';

interface Shape extends Sized {
  area(): number;
}
type Maker = (side: number) => Shape;
declare function absent(): void;
declare class Elsewhere {
  method(): void;
}

const square: Maker = (side) => ({ size: side, area: () => times(side, side) });

function times<T extends number>(a: T, b: T): number {
  return a * b;
}

console.log(square(3).area());
