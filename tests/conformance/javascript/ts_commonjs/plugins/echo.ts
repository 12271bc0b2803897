const word = prepare();

function prepare(): string {
  return 'echo';
}

export const run = (): string => word;
