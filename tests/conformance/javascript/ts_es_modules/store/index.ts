export { Store, load, make } from './store';
