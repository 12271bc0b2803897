type Step = (n: number) => number;

const double = ((n) => n * 2) as Step;
const steps = {
  add: <Step>((n) => n + 1),
  drop(n: number) {
    return double(n) - 1;
  },
} satisfies Record<string, Step>;

function pick<T>(items: T[]): T | undefined {
  return items[0];
}

const pickStep = pick<Step>;
console.log(pickStep([steps.drop])!(3), [1].map((<T>(n: T) => n) as Step));
