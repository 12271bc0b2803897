'use strict';
const assert = require('node:assert');
const { formatQuery } = require('./lib/query.js');
const runTest = () => {
  assert.strictEqual(formatQuery({ a: [1, 2] }), 'a=1&a=2');
};
runTest();
