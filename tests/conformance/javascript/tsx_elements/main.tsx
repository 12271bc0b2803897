/** @jsx createElement */
import { createElement, render } from './view';

const money = (cents: number): string => (cents / 100).toFixed(2);
const Price = ({ cents }: { cents: number }) => <b>{money(cents)}</b>;
const Unshown = () => <i>never rendered</i>;

function Bill<T extends number>({ items }: { items: T[] }) {
  const spare = <Unshown />;
  return <ul onClick={() => spare}>{items.map((cents) => <Price cents={cents} />)}</ul>;
}

console.log(render(<Bill items={[150]} />));
