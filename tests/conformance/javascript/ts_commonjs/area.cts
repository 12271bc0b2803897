const square = (n: number): number => n * n;

export = function (radius: number): number {
  return 3 * square(radius);
};
