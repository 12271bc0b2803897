function* count(limit: number): Generator<number> {
  for (let n = 0; n < limit; n++) yield mark(n);
}

async function* slowly<T>(items: Iterable<T>): AsyncGenerator<T> {
  for (const item of items) yield await Promise.resolve<T>(item);
}

const mark = (n: number): number => n;
const finish = (total: number): void => console.log(total);

async function sum(numbers: AsyncIterable<number>): Promise<number> {
  let total = 0;
  for await (const n of numbers) total += mark(n);
  return total;
}

sum(slowly(count(3))).then((total: number) => finish(total));
