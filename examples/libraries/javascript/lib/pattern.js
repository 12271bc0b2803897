'use strict';

const { decode } = require('./query');

class Literal {
  constructor(text) {
    this.text = text;
  }

  take(parts) {
    return parts.shift() === this.text;
  }

  fill() {
    return this.text;
  }
}

class Parameter {
  constructor(name) {
    this.name = name;
  }

  take(parts, params) {
    if (parts.length === 0) return false;
    params[this.name] = this.read(parts);
    return true;
  }

  read(parts) {
    return decode(parts.shift());
  }

  fill(params) {
    if (!(this.name in params)) throw new RangeError(`No value for ${this.name}`);
    return encodeURI(params[this.name]);
  }
}

class Rest extends Parameter {
  read(parts) {
    return parts.splice(0).map(decode).join('/');
  }
}

function split(path) {
  return path.split('/').filter(Boolean);
}

function segmentFor(text) {
  if (text.startsWith(':')) return new Parameter(text.slice(1));
  if (text.startsWith('*')) return new Rest(text.slice(1));
  return new Literal(text);
}

class Pattern {
  constructor(source) {
    this.segments = split(source).map(segmentFor);
  }

  match(path) {
    const parts = split(path);
    const params = {};
    const fits = this.segments.every((segment) => segment.take(parts, params));
    return fits && parts.length === 0 ? params : null;
  }

  fill(params) {
    return '/' + this.segments.map((segment) => segment.fill(params)).join('/');
  }
}

module.exports = Pattern;
