import shout, { trim, Options } from './text';
import * as numbers from './numbers.js';
import { legacy } from '@old/legacy';

const options: Options = { loud: true };
console.log(options.loud ? shout(' a ') : trim(' a '), numbers.twice(2), legacy());
