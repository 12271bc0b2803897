'use strict';

function n1(n2) {
  return decodeURIComponent(n2.replace(/\+/g, ' '));
}

function n3(n4, n5, n6) {
  n4[n5] = Object.hasOwn(n4, n5) ? [n4[n5], n6].flat() : n6;
}

function n7(n2) {
  const n4 = {};
  for (const n8 of n2.split('&').filter(Boolean)) {
    const [n5, n6 = ''] = n8.split('=').map(n1);
    n3(n4, n5, n6);
  }
  return n4;
}

function n9(n5, n6) {
  return `${encodeURIComponent(n5)}=${encodeURIComponent(n6)}`;
}

function n10(n4) {
  return Object.entries(n4)
    .flatMap(([n5, n6]) => [n6].flat().map((n11) => n9(n5, n11)))
    .join('&');
}

exports.decode = n1;
exports.n7 = n7;
exports.n10 = n10;
