class A { m() { return f(); } constructor() { g(); } }
class B extends A { n() { return this.m(); } }
class C { constructor() { f(); } }
function f() {} function g() {}
new B().n(); new C();
