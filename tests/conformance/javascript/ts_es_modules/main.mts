import { Store, load } from './store';
import limits from './limits.json';

async function fill(store: Store): Promise<number> {
  const size = await load<number>(limits.size);
  return store.grow!(size);
}

const { make } = await import('./store');
console.log(await fill(make()), import.meta.url.startsWith('file:'));
