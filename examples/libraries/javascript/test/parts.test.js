'use strict';

const test = require('node:test');
const Pattern = require('../lib/pattern');
const { formatQuery, parseQuery } = require('../lib/query');

test('a rest parameter takes what is left', (t) => {
  t.assert.deepStrictEqual(new Pattern('/files/*path').match('/files/a/b+c'), { path: 'a/b c' });
});

test('a longer path does not match', (t) => {
  t.assert.strictEqual(new Pattern('/about').match('/about/us'), null);
});

test('filling in needs every parameter', (t) => {
  t.assert.throws(() => new Pattern('/:id').fill({}), RangeError);
});

test('a repeated key gives a list', (t) => {
  t.assert.deepStrictEqual(parseQuery('a=1&a=2&b'), { a: ['1', '2'], b: '' });
});

test('a list is written as a repeated key', (t) => {
  t.assert.strictEqual(formatQuery({ a: [1, 2] }), 'a=1&a=2');
});
