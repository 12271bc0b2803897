'use strict';
const n12 = require('node:assert');
const { n10 } = require('./part1/part2.js');
const n13 = () => {
  n12.strictEqual(n10({ a: [1, 2] }), 'a=1&a=2');
};
n13();
