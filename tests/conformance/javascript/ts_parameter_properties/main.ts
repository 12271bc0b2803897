const now = () => 5;
const label = (n: number) => `#${n}`;

class Entry {
  protected title: string = label(1);

  constructor(
    private readonly made: number = now(),
    public report: (n: number) => string = (n) => label(n),
  ) {}

  describe(): string {
    return this.report(this.made);
  }
}

class Note extends Entry {
  tag = label(2);

  constructor(readonly text: string) {
    super();
  }
}

console.log(new Note('a').describe());
