const bit = (place: number) => 1 << place;

enum Access {
  Read = bit(0),
  Write = bit(1),
}

const enum Mode {
  Quiet,
  Loud,
}

function local(): number {
  enum Size {
    Small = half(2),
    Large = [4].map((n) => half(n))[0],
  }
  return Size.Large;
}

function half(n: number): number {
  return n / 2;
}

console.log(Access[Access.Write], Mode.Loud, local());
