'use strict';

function decode(text) {
  return decodeURIComponent(text.replace(/\+/g, ' '));
}

function append(values, key, value) {
  values[key] = Object.hasOwn(values, key) ? [values[key], value].flat() : value;
}

function parseQuery(text) {
  const values = {};
  for (const pair of text.split('&').filter(Boolean)) {
    const [key, value = ''] = pair.split('=').map(decode);
    append(values, key, value);
  }
  return values;
}

function formatPair(key, value) {
  return `${encodeURIComponent(key)}=${encodeURIComponent(value)}`;
}

function formatQuery(values) {
  return Object.entries(values)
    .flatMap(([key, value]) => [value].flat().map((one) => formatPair(key, one)))
    .join('&');
}

exports.decode = decode;
exports.parseQuery = parseQuery;
exports.formatQuery = formatQuery;
