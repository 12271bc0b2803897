'use strict';

const Pattern = require('./pattern');
const { formatQuery, parseQuery } = require('./query');

function notFound() {
  return { status: 404 };
}

class Router {
  #routes = new Map();
  #layers = [];

  add(name, source, handler) {
    this.#routes.set(name, { pattern: new Pattern(source), handler });
    return this;
  }

  use(layer) {
    this.#layers.push(layer);
    return this;
  }

  find(path) {
    for (const { pattern, handler } of this.#routes.values()) {
      const params = pattern.match(path);
      if (params) return { handler, params };
    }
    return { handler: notFound, params: {} };
  }

  handle(url) {
    const [path, search] = url.split('?');
    const { handler, params } = this.find(path);
    const request = { path, params, query: search ? parseQuery(search) : {} };
    const run = (depth) =>
      depth < this.#layers.length ? this.#layers[depth](request, () => run(depth + 1)) : handler(request);
    return run(0);
  }

  link(name, params, query) {
    const path = this.#routes.get(name).pattern.fill(params);
    return query ? `${path}?${formatQuery(query)}` : path;
  }
}

module.exports = Router;
