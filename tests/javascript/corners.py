"""Programs for the corners of docs/call-graphs.md, each with the edges that the page gives it."""

from typing import NamedTuple

from tests.javascript.helpers import Files


class Corner(NamedTuple):
    files: Files
    edges: str


CORNERS = {
    "every way into another realm": Corner(
        """
        const vm = require('vm');
        function f() { return 1; }
        const show = 'Function.prototype.toString.call(f) + (f.toString.call instanceof Function)';
        const own = 'String(Function.prototype.toString) + (Object.toString instanceof Function)';
        console.log(vm.runInContext(show, vm.createContext({ f })), vm.runInNewContext(own));
        console.log(new vm.Script(show).runInNewContext({ f }));
        console.log(vm.compileFunction('return ' + show, ['f'], { parsingContext: vm.createContext() })(f));
        f();
        """,
        "@: f",
    ),
    "parameters run before the body": Corner(
        """
        function g() { return 1; }
        function boom() { throw new Error('no'); }
        function key() { return 'x'; }
        function failing(a = g(), b = boom()) {}
        async function rejecting(a = g(), b = boom()) {}
        const o = { get x() { return 1; } };
        const described = Object.defineProperty({}, 'x', { get: function () { return 2; } });
        function picks({ x }) {}
        function computes({ [key()]: y }) {}
        const pair = { *[Symbol.iterator]() { yield g(); } };
        const first = ([a]) => a;
        function* lazy(a = g()) {}
        function after() { rejecting().catch(Boolean); g(); }
        function named(f = () => {}, c = class {}) { console.log(f.name, c.name); }
        g(); o.x; described.x; [...pair];
        try { failing(); } catch {}
        picks(o); picks(described); computes(o); first(pair); lazy(); after(); named();
        console.log(failing.length, picks.length);
        """,
        """@: g o.x get pair[Symbol.iterator] picks computes first after named
        failing: g boom; rejecting: g boom; picks: o.x get; computes: key o.x; after: g
        first: pair[Symbol.iterator]; pair[Symbol.iterator]: g; lazy: g""",
    ),
    "fields and static code": Corner(
        """
        const g = () => 1, h = () => 2, s = () => 's', base = () => Plain;
        function boom() { throw 1; }
        class Plain { a = g(); }
        class Failing { a = g(); b = boom(); constructor() {} }
        class Late extends base() { b = h(); constructor() { const up = () => super(); up(); } }
        class Implicit extends Late {}
        function define() { return class { static a = g(); static { h(); } [s()]() {} }; }
        g(); new Plain(); new Implicit(); define();
        try { new Failing(); } catch {}
        """,
        """@: g base Late.constructor define; Failing.constructor: g boom; define: g h s
        Late.constructor: Late.constructor.up h; Late.constructor.up: g""",
    ),
    "a class opens the file": Corner(
        "class A extends f() { static x = g(); }\nfunction f() { return Object; }\nfunction g() {}",
        "@: f g",
    ),
    "generators resumed by others": Corner(
        """
        function work() {}
        const source = { [Symbol.iterator]() { return this; }, next() { return {}; },
          return() { return {}; } };
        function* forever() { while (true) { try { yield work(); } catch { work(); } } }
        function* closing() { for (const x of source) yield x; }
        function* delegating() { yield* source; }
        function* cleaning() { try { yield; } finally { work(); } }
        function* never() { work(); }
        const all = [forever(), closing(), delegating(), cleaning()];
        function begin() { for (const it of all) it.next(); }
        function again() { source.return(); all[0].next(); all[0].throw(1); all[2].next(); }
        function end() { source.return(); for (const it of all) it.return(); never().return(); work(); }
        begin(); again(); end();
        """,
        """@: begin again end; begin: forever closing delegating cleaning; forever: work; cleaning: work
        closing: source[Symbol.iterator] source.next source.return; again: source.return
        delegating: source[Symbol.iterator] source.next source.return; end: source.return work""",
    ),
    "awaiting": Corner(
        """
        function a() {} function b() {} function c() {} function d() {}
        const thenable = { then(resolve) { resolve({ n: 1 }); } };
        const watched = new Proxy({}, { get(target, key) {} });
        async function waits() {
          const { n } = await thenable
          a();
          (await Promise.resolve([1])).forEach(b);
          try { await Promise.reject(1); } catch{await c()}
          await (await watched).x
          try { (await 1).nothing(); } catch (error) { console.log(error.message, 4/await 2); }
        }
        async function* items() { yield 1; return a(); }
        async function* empty() { return 1; }
        async function loops() {
          outer: for await (const x of await items()) { b(); continue outer; }
          for await (const x of [1]) c()
          d();
        }
        function starts() { loops(); d(); empty().next(); a(); }
        waits(); a(); starts();
        """,
        """@: waits a starts; waits: a b c get; starts: loops d empty a; loops: items b c d; items: a""",
    ),
    "declarations that a block would change": Corner(
        """
        function g() {}
        function twice() { 'use strict'; function f() { return 1; } function f() { return 2; } return f(); }
        function shadowed() { var f; function f() {} f(); }
        function parameter(f) { function f() {} return typeof arguments[0]; }
        function nested() { function f() { return 1; } { function f() { return 2; } } return f(); }
        function evaluated() { function f() {} eval('var f = 3'); return f; }
        function* steps() { var f; function f() {} yield f(); yield g(); }
        function user() { const it = steps(); it.next(); g(); it.next(); }
        console.log(twice(), shadowed(), parameter(1), nested(), evaluated(), user(), g());
        """,
        """@: twice shadowed parameter nested evaluated user g; twice: twice.f; shadowed: shadowed.f
        nested: nested.f; user: steps g; steps: steps.f g""",
    ),
    "bodies that start oddly": Corner(
        """
        function boom() { throw 1; }
        const curried = a => b => c => a;
        function empty() {}
        function declares() { function inner() {} let x; class K { m() {} } }
        function holds() { const f = () => 1; return f; }
        function none() { for (const x of []) boom(); for (const k in {}) boom(); }
        function pattern() { const { a = 1 } = boom(); }
        function loops() { for (;;) { do { return; } while (true); } }
        function counts(i) { for (; i < 0; i++) boom(); }
        function guarded() { try {} catch { boom(); } }
        function stops() { debugger; }
        function* bare() { yield
          [1].forEach(empty) }
        curried(1)(2)(3); empty(); declares(); holds(); none(); loops(); counts(0); guarded(); stops();
        try { pattern(); } catch {}
        console.log([...bare()]);
        """,
        """@: curried curried.<arrow1> curried.<arrow1>.<arrow1> empty declares holds none loops counts
        @: guarded stops pattern bare; pattern: boom; bare: empty""",
    ),
    "functions and stacks print the same": Corner(
        """
        const arrow = (a) => (b) => a / b;
        class K { x = arrow(1); constructor(y = arrow(2)) {} async *m() { yield await 1; } }
        const top = (error) => error.stack.split('\\n').slice(0, 3).join().replaceAll(__dirname, '');
        function fails(x = new Error('here')) { return x; }
        function outer() { return new Error('there'); }
        console.log(`${arrow}`, `${arrow(1)}`, K.toString(), K, top(fails()), top(outer()));
        console.log(Function.prototype.toString.toString(), eval(`(${outer})`)().message);
        console.log(require('fs').readFileSync(__filename, 'utf8').length, require.main === module);
        console.log(process.execArgv, Object.keys(process.env), Object.keys(require.cache).length);
        console.log(Object.getOwnPropertyNames(globalThis).length, process.argv.length);
        """,
        "@: arrow fails outer top",
    ),
    "patched built-ins": Corner(
        """
        const fs = require('fs');
        function broken() { throw 'patched'; }
        function a() { b(); } function b() {} function c() {} function late() { c(); }
        function prepare() { c(); return 'mine'; }
        Error.prepareStackTrace = prepare;
        console.log(new Error().stack);
        Error.stackTraceLimit = 0;
        Object.freeze(Error);
        fs.writeSync = fs.openSync = JSON.stringify = Reflect.apply = Map.prototype.get = broken;
        Array.prototype.push = Set.prototype.has = String.prototype.replace = broken;
        Array.prototype[Symbol.iterator] = Function.prototype.call = broken;
        a();
        process.on('exit', late);
        """,
        "@: prepare a; prepare: c; a: b; late: c",
    ),
    "a caught stack overflow": Corner(
        """
        function down(n) { return down(n + 1, ...Array(2000)) + 1; }
        function after() {}
        try { down(0); } catch (error) { console.log(error instanceof RangeError); after(); }
        """,
        "@: down after; down: down",
    ),
    "the process ends abruptly": Corner(
        """
        function a() {} function b() {}
        function handler() { b(); process.reallyExit(0); }
        process.on('uncaughtException', handler);
        function fails() { a(); throw new Error(); }
        fails();
        """,
        "@: fails; fails: a; handler: b",
    ),
    "modules of both kinds": Corner(
        {
            "package.json": '{"type": "module"}',
            "main.js": """#!/usr/bin/env node
                import { early } from './cycle.js';
                import { named } from './my lib/é.cjs';
                import { readFileSync } from 'node:fs';
                export function hoisted() {}
                function tick() {}
                const { default: first } = await import('./fresh.js?1');
                for await (const x of [1]) first();
                await import('./failing.js').catch(tick);
                (await import('./fresh.js?2')).other();
                console.log(early(), named(), readFileSync(new URL(import.meta.url)).length);
                // no final newline""",
            "cycle.js": "import { hoisted } from './main.js'; hoisted(); export const early = () => 1;",
            "fresh.js": "export default function () {}\nexport function other() {}",
            "failing.js": "function f() { throw 1; }\nf();",
            "my lib/é.cjs": "exports.named = function () { return 2; };",
        },
        """@cycle: hoisted; @: @fresh.default @fresh.other @cycle.early @my~lib.é.named
        @failing: @failing.f""",
    ),
    "a module loaded twice, and files never loaded": Corner(
        {
            "main.js": """
                function load() { delete require.cache[require.resolve('./lib')]; return require('./lib'); }
                function fallback() {}
                load().a(); load().b();
                try { require('./broken'); } catch (error) { console.log(error.name); fallback(); }
                with ({ fallback }) { (function () { fallback(); })(); }
                require('dep')(fallback);
                return;""",
            "lib/index.js": "function init() {}\ninit();\nmodule.exports = { a() {}, b() {} };",
            "broken.js": "function (",
            "unused.js": "const x = <div/>;",
            "empty.js": "",
            "node_modules/dep/index.js": "module.exports = function (f) { f(); };",
        },
        """@: load @lib.index.a @lib.index.b fallback <function1>
        @lib.index: @lib.index.init; <function1>: fallback""",
    ),
    "files as people save them": Corner(
        {
            "main.js": "\ufefffunction a() { b(); } function b() {}\r\n/* \u2028 \r */ const c = () =>\r\n"
            "  a();\r\nsetTimeout(() => require('./old').d(c));".encode(),
            "old.js": b"// caf\xe9\nconst \\u0065 = (f) => f(); exports.d = function (f) { e(f); };",
        },
        "a: b; c: a; <arrow2>: @old.d; @old.d: @old.e; @old.e: c",
    ),
}
