export * from './trim';
export { default, Options } from './shout';
