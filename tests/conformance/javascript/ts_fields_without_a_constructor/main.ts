let count = 0;
const next = () => ++count;
const first = () => 0;

class Base {
  constructor() {
    next();
  }
}

class Ticket extends Base {
  static start: number = first();
  id: number = next();
  declare owner: string;
  private check = (): boolean => this.id > Ticket.start;

  get isValid(): boolean {
    return this.check();
  }
}

function issue(): Ticket {
  return new Ticket();
}

console.log(issue().isValid);
