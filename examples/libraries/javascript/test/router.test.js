'use strict';

const assert = require('node:assert');
const { beforeEach, describe, it } = require('node:test');
const Router = require('..');

describe('Router', () => {
  let router;

  beforeEach(() => {
    router = new Router().add('user', '/users/:id', ({ params, query }) => ({ ...params, ...query }));
  });

  it('calls the handler of a matching route', () => {
    assert.deepStrictEqual(router.handle('/users/7'), { id: '7' });
  });

  it('passes the query on', () => {
    assert.deepStrictEqual(router.handle('/users/7?tab=posts'), { id: '7', tab: 'posts' });
  });

  it('answers 404 where nothing matches', () => {
    assert.strictEqual(router.handle('/teams').status, 404);
  });

  it('runs layers around the handler', async () => {
    router.use(async (request, next) => ({ ...(await next()), path: request.path }));
    assert.deepStrictEqual(await router.handle('/users/7'), { id: '7', path: '/users/7' });
  });

  it('builds links', () => {
    assert.strictEqual(router.link('user', { id: 7 }, { tab: 'a b' }), '/users/7?tab=a%20b');
  });
});
