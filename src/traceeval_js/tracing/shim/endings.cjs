'use strict';
// Lets `require` find a transpiled file by a name that is computed as the program runs.

for (const suffix of ['.ts', '.tsx', '.cts', '.jsx', '.js']) {
  require.extensions[`${suffix}.cjs`] = require.extensions['.js'];
}
delete require.cache[__filename];
