'use strict';
// Answers each line of jobs with a line of results; transpiling/compiler.py describes both. It never
// runs what it compiles.

/** @import * as TS from 'typescript' */
/** @typedef {{ name: string, text: string, options: object, mark: string }} Job */

const { SourceMap } = require('node:module');
const readline = require('node:readline');

/** @type {typeof TS} */
const ts = require(process.argv[2]);
const MOST_REMEMBERED = 1 << 25;

/** @type {(node: TS.Node) => TS.Node | undefined} */
const bodyOf = (node) => (ts.isFunctionLike(node) && 'body' in node ? node.body : undefined);

/** @param {Job} job */
function compile({ name, text, options, mark }) {
  /** @type {Map<TS.Node, number>} */
  const numbers = new Map();

  /** @type {TS.TransformerFactory<TS.SourceFile>} */
  const numberFunctions = () => (file) => {
    /** @type {[number, TS.Node][]} */
    const found = [];
    (function visit(/** @type {TS.Node} */ node) {
      const body = bodyOf(node);
      if (body) found.push([body.pos, node]);
      ts.forEachChild(node, visit);
    })(ts.getOriginalNode(file));
    found.sort(([a], [b]) => a - b).forEach(([, node], number) => numbers.set(node, number));
    return file;
  };

  /** @type {TS.TransformerFactory<TS.SourceFile>} */
  const markFunctions = () => (file) => {
    (function visit(/** @type {TS.Node} */ node) {
      const original = ts.getOriginalNode(node);
      const body = bodyOf(node);
      // A decorated private method leaves an accessor behind that claims the same origin, with a new body.
      const isStandIn = ts.isAccessor(node) && body && ts.getOriginalNode(body) !== bodyOf(original);
      if (body && !isStandIn && numbers.has(original)) {
        ts.addSyntheticLeadingComment(
          node,
          ts.SyntaxKind.MultiLineCommentTrivia,
          mark + numbers.get(original),
        );
      }
      ts.forEachChild(node, visit);
    })(file);
    return file;
  };

  const output = ts.transpileModule(text, {
    fileName: name,
    compilerOptions: { ...ts.convertCompilerOptionsFromJson(options, '/').options, sourceMap: true },
    reportDiagnostics: true,
    transformers: { before: [numberFunctions], after: [markFunctions] },
  });
  const error = output.diagnostics?.find(({ file }) => file);
  if (error?.file) {
    return {
      error: ts.flattenDiagnosticMessageText(error.messageText, ' '),
      error_line: error.file.getLineAndCharacterOfPosition(error.start ?? 0).line + 1,
    };
  }
  const code = output.outputText.replace(/\/\/# sourceMappingURL=\S+$/, '');
  const map = new SourceMap(JSON.parse(output.sourceMapText ?? ''));
  const lines = code.split('\n').map((line, number) => {
    const entry = map.findEntry(number, line.length - line.trimStart().length);
    return 'originalLine' in entry ? entry.originalLine + 1 : 1;
  });
  return { text: code, functions: numbers.size, lines };
}

/** @type {Map<string, object>} The programs of one library share most of their files. */
const remembered = new Map();
let size = 0;

/** @param {Job} job */
function answer(job) {
  const key = JSON.stringify(job);
  if (!remembered.has(key)) {
    if ((size += key.length) > MOST_REMEMBERED) {
      remembered.clear();
      size = key.length;
    }
    remembered.set(key, compile(job));
  }
  return remembered.get(key);
}

readline
  .createInterface({ input: process.stdin })
  .on('line', (line) => console.log(JSON.stringify(JSON.parse(line).map(answer))));
