export interface Store {
  grow?(by: number): number;
}

export async function load<T>(value: T): Promise<T> {
  await null;
  return check(value);
}

const check = <T>(value: T): T => value;
export const make = (): Store => ({ grow: (by) => check(by) + 1 });
