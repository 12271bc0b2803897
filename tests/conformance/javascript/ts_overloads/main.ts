function show(value: number): string;
function show(value: string[]): string;
function show(value: number | string[]): string {
  return typeof value === 'number' ? digits(value) : words(value);
}

const digits = (value: number) => value.toFixed(1);
const words = (value: string[]) => value.join(' ');

class Pad {
  constructor();
  constructor(width: number);
  constructor(public width = 4) {}

  fit(value: number): string;
  fit(value: string): string;
  fit(value: number | string): string {
    return typeof value === 'string' ? value.padStart(this.width) : this.fit(show(value));
  }
}

console.log(new Pad().fit(2));
