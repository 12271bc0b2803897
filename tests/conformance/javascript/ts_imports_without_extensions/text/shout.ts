import { trim } from '.';

export interface Options {
  loud: boolean;
}

export default function (text: string): string {
  return trim(text).toUpperCase();
}
